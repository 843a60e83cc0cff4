"""The words under a run's plots, and messages reworded to name a page's fields."""

import re
from html import escape

from explorer.data import options
from explorer.live.history.snapshot import Snapshot
from explorer.runs.diagnosis import diagnose, needs_its_units
from explorer.runs.families import ANY_SETTINGS, family_of
from explorer.runs.recipe import BaseRecipe

_NAMES = "|".join(ANY_SETTINGS)
_SYMBOLS = "|".join(
    name for name in ANY_SETTINGS if "_" in name or name in ("mu", "phi", "lam", "eta")
)
_ASSIGNED = re.compile(rf"(?<!['\w])({_NAMES})='?([\w.-]*\w)'?")
_NAMED = re.compile(rf"(?<!['\w.])({_SYMBOLS})(?!['\w]|\.\w)|^({_NAMES})(?= must be)")
_PHRASES = {"not None.": "not empty.", " (n_iter, or more steps)": "", " (n_iter)": ""}
_FLAGS = {"True": "on", "False": "off"}
JUDGED_AFTER = 300  # steps. Before that, any model looks poor.
ENOUGH_EXAMPLES = 200  # fewer may not wake a selective unit
CHANCES = 4  # nor may those among which it should answer fewer than this


def for_page(message: str) -> str:
    """Return a message with Python's names for settings and options replaced by a page's labels."""
    message = options.for_page(message)
    for phrase, instead in _PHRASES.items():
        message = message.replace(phrase, instead)
    message = _ASSIGNED.sub(
        lambda m: f"{ANY_SETTINGS[m[1]].label}: {_FLAGS.get(m[2], m[2])}", message
    )
    return _NAMED.sub(lambda m: ANY_SETTINGS[m[0]].label, message)


def _is_few(snapshot: Snapshot, recipe: BaseRecipe) -> bool:
    """Return whether there are too few held-out examples to show that a unit is really silent."""
    share = family_of(recipe).target_activity(recipe) or 1
    return len(snapshot.code) < max(ENOUGH_EXAMPLES, CHANCES / share)


def warning(snapshot: Snapshot, recipe: BaseRecipe) -> str:
    """Return HTML that says why the model is useless and what to change, or "" if it is not."""
    silent, units = int(snapshot.activity.silent.sum()), snapshot.code.shape[1]
    family, is_few = family_of(recipe), _is_few(snapshot, recipe)
    if silent > units / 2 and needs_its_units(snapshot.unexplained):
        if is_few and not snapshot.run(recipe).dead_units():
            return ""
        cause = family.cause_of_silence(recipe)
        if recipe != snapshot.record.recipe:
            cause = "The new settings have not been trained with yet. Press Play."
        return f"<b>{silent} of {units} units are {family.silent}.</b> {cause}"
    if recipe.schedule != BaseRecipe.schedule and (
        idle := snapshot.run(recipe).idle_steps_notice()
    ):
        return f"<b>{escape(for_page(idle))}</b>"
    if snapshot.step < JUDGED_AFTER or recipe != snapshot.record.recipe:
        return ""
    fault = diagnose(
        snapshot.activity, recipe, snapshot.step, snapshot.source.examples, snapshot.unexplained
    )
    return f"<b>{escape(for_page(fault))}</b>" if fault else ""


def status_line(snapshot: Snapshot, recipe: BaseRecipe) -> str:
    """Return the HTML under a run's plots: a warning, or else a summary of the units' activity."""
    if fault := warning(snapshot, recipe):
        return fault
    activity, source = snapshot.activity, snapshot.source
    measured = f"<b>measured {activity.mean:.3f}</b>"
    family, batch = family_of(recipe), min(recipe.batch_size, len(source.data.train))
    if (attainable := family.attainable(recipe, batch)) is not None:
        requested = family.target_activity(recipe)
        measured = f"requested {requested:g}, attainable {attainable:.3f}, {measured}"
    if remark := family.idle_slider(recipe):
        measured += f" ({remark})"
    share = snapshot.unexplained
    unexplained = "" if share is None else f"Unexplained variance: <b>{share:.2f}</b>. "
    few = f" on these {len(snapshot.code)} examples" * _is_few(snapshot, recipe)
    return (
        f"Mean activity: {measured}. "
        f"Units{few}: {activity.silent.sum()} {family.silent}, "
        f"{activity.always_on.sum()} always on. {unexplained}"
    )
