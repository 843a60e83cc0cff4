"""A run as a short Python script that replays it."""

from collections.abc import Mapping
from dataclasses import asdict

from explorer.data.dataset import Dataset
from explorer.live.history.plan import Plan
from explorer.runs.families import family_of

# The settings in which an estimator's defaults differ from a recipe's.
_ALWAYS = "n_components", "learning_rate", "holdout", "seed", "visible", "scaling", "batch_size"


def replay_script(plan: Plan, step: int, dataset: Dataset, is_on_one_thread: bool) -> str:
    """Return a Python script that replays `plan` up to `step` and saves the model.

    Every name goes through `ascii`, so that users' text stays text. A family with no estimator gets
    only a comment.
    """
    family = family_of(plan.runs[0].first)
    if family.estimator is None:
        return f"# The family {family.name!a} has no estimator. Download the model instead.\n"
    lines = ["import explorer"]
    if is_on_one_thread:
        lines += ["from threadpoolctl import threadpool_limits", ""]
        lines += [
            "threadpool_limits(1)  # as on the page: more threads round their sums differently"
        ]
    else:
        lines += [""]
    if dataset.source is None:
        lines += ["# `examples` is the array or DataFrame that was explored."]
    source = "examples" if dataset.source is None else ascii(dataset.source)
    arguments = ", ".join([source, *_arguments(dataset.options.chosen())])
    lines += [f"data = explorer.load_data({arguments})"]

    plan = plan.until(step)
    if plan.opened:
        lines += [f"model = explorer.load({plan.opened.name!a})"]
    else:
        settings = _arguments(_first_settings(plan))
        lines += [
            f"model = explorer.{family.estimator}(",
            *(f"    {each}," for each in settings),
            ")",
        ]
    done = plan.first_step
    for change in plan.changes:
        lines += [f"model.advance(data, {change.step - done})"] * (change.step > done)
        lines += [f"model.set_params({', '.join(_arguments(change.settings))})"]
        done = change.step
    lines += [f"model.advance(data, {step - done})", "", 'explorer.save(model, "replayed.rbm")', ""]
    return "\n".join(lines)


def _first_settings(plan: Plan) -> dict[str, object]:
    """Return the arguments that the estimator needs to match the run's first recipe."""
    recipe = plan.runs[0].first
    wanted = {*recipe.sliders(), *_ALWAYS, *recipe.differences(type(recipe)())}
    if recipe.schedule != type(recipe).schedule or any(
        "schedule" in c.settings for c in plan.changes
    ):
        wanted.add("schedule_steps")  # or the estimator would count in epochs
    settings = {name: value for name, value in asdict(recipe).items() if name in wanted}
    settings["random_state"] = settings.pop("seed")
    return settings


def _arguments(values: Mapping[str, object]) -> list[str]:
    """Return each value as the source code of a keyword argument, such as "mu=0.1"."""
    return [f"{name}={value!a}" for name, value in values.items()]
