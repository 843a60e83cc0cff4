"""Jobs on a Dask cluster."""

import secrets
from collections.abc import Callable, Iterator
from typing import Any

from distributed import Client, WorkerPlugin, as_completed, get_worker


class _SharedData(WorkerPlugin):
    """The scheduler gives a plugin to each worker once, even to one that replaces a dead worker."""

    def __init__(self, data: Any) -> None:
        self.data = data


def _with_data(plugin: str, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    shared: Any = get_worker().plugins[plugin]
    return function(shared.data, *arguments)


def on_cluster(
    address: str, function: Callable[..., Any], data: Any, calls: list[tuple[Any, ...]]
) -> Iterator[Any]:
    """`function(data, *call)` for each call, in the order that they finish."""
    plugin = f"rbm-explorer-{secrets.token_hex(4)}"
    with Client(address, timeout=10, set_as_default=False) as client:
        client.register_plugin(_SharedData(data), name=plugin)
        try:
            futures = [
                client.submit(_with_data, plugin, function, call, pure=False) for call in calls
            ]
            for _, result in as_completed(futures, loop=client.loop, with_results=True):
                yield result
        finally:
            client.unregister_worker_plugin(plugin)
