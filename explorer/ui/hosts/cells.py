"""Undoes what a notebook's cell started when it is run again. A cleared output sends no message."""

from collections import defaultdict
from collections.abc import Callable

from IPython import get_ipython
from IPython.core.interactiveshell import ExecutionInfo


def _cell_of(shell: object) -> str | None:
    """The id of the cell that is running, in JupyterLab or on Colab."""
    metadata = getattr(shell, "parent_header", {}).get("metadata", {})
    return metadata.get("cellId") or metadata.get("colab", {}).get("cell_id")


class _Cells:
    def __init__(self) -> None:
        self._undo: dict[str | None, list[Callable[[], object]]] = defaultdict(list)
        self._is_listening = False

    def on_rerun(self, undo: Callable[[], object]) -> None:
        if (shell := get_ipython()) is None:
            return
        if not self._is_listening:
            self._is_listening = True
            shell.events.register("pre_run_cell", self._before_run)
        if cell := _cell_of(shell):
            self._undo[cell].append(undo)

    def _before_run(self, info: ExecutionInfo) -> None:
        for undo in self._undo.pop(info.cell_id or _cell_of(get_ipython()), []):
            undo()


CELLS = _Cells()
