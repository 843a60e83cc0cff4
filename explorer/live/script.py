"""A run as a short Python script that replays it."""

from threadpoolctl import threadpool_info

from explorer.data.dataset import Dataset
from explorer.estimators.rbm import SparseRBM, parameters_for
from explorer.run import Record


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

    for change in record.changes:
        changed = record.recipe_at(max(change.step, step))
        if change.step > step:
            lines += [f"model.advance(data, {change.step - step})"]
            step = change.step
        if settings := changed.differences(recipe):
            lines += [f"model.set_params({', '.join(_arguments(settings))})"]
        recipe = changed
    lines += [
        f"model.advance(data, {record.state.steps - step})",
        "",
        'explorer.save(model, "replayed.rbm")',
        "",
    ]
    return "\n".join(lines)


def _arguments(values: dict[str, object]) -> list[str]:
    return [f"{name}={value!a}" for name, value in values.items()]
