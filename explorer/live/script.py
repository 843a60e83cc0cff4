"""A run as a short Python script that replays it."""

from threadpoolctl import threadpool_info

from explorer.data.dataset import Dataset
from explorer.estimators.rbm import SparseRBM, parameters_for
from explorer.record import Change, Record, steered


def replay_script(
    record: Record, dataset: Dataset, opened: tuple[str, Record] | None = None
) -> str:
    """`opened` is the model file that the run went on from, with its record.

    Every name goes through `ascii`, so that users' text stays text.
    """
    threads = {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}
    is_limited = min(threads, default=0) == 1
    lines = ["import explorer", *["from threadpoolctl import threadpool_limits"] * is_limited, ""]
    if dataset.source is None:
        lines += ["# `examples` is the array or DataFrame that was explored."]
    source = "examples" if dataset.source is None else ascii(dataset.source)
    lines += [
        f"data = explorer.load_data({', '.join([source, *_arguments(dataset.options.chosen())])})"
    ]
    lines += [
        "threadpool_limits(1)  # as on the page: more threads round their sums differently"
    ] * is_limited

    if opened:
        step, recipe = opened[1].state.steps, opened[1].recipe
        lines += [f"model = explorer.load({opened[0]!a})"]
    else:
        step, recipe, defaults = 0, record.first_recipe, SparseRBM().get_params()
        settings = {
            name: value
            for name, value in parameters_for(recipe).items()
            if value != defaults[name] or name in ("mu", "phi", "lam")
        }
        lines += [
            "model = explorer.SparseRBM(",
            *(f"    {each}," for each in _arguments(settings)),
            ")",
        ]

    if opened:  # the file holds the changes before its step, and may hold one at it
        pending = steered(record.first_recipe, (c for c in record.changes if c.step <= step))
        changes = [Change(step, pending.differences(recipe))]
    else:
        changes = []
    for change in [*changes, *(each for each in record.changes if each.step > step)]:
        if change.step > step:
            lines += [f"model.advance(data, {change.step - step})"]
            step = change.step
        if change.settings:
            lines += [f"model.set_params({', '.join(_arguments(change.settings))})"]
    lines += [
        f"model.advance(data, {record.state.steps - step})",
        "",
        'explorer.save(model, "replayed.rbm")',
        "",
    ]
    return "\n".join(lines)


def _arguments(values: dict[str, object]) -> list[str]:
    return [f"{name}={value!a}" for name, value in values.items()]
