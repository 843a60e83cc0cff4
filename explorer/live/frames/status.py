"""The words under a run's plots."""

from html import escape

from explorer.engine.ranking import attainable_mean
from explorer.live.frames.wording import for_page
from explorer.live.history.snapshot import Snapshot
from explorer.runs.diagnosis import diagnose
from explorer.runs.recipe import Recipe

JUDGED_AFTER = 300  # steps. Before that, any model looks poor.
ENOUGH_EXAMPLES = 200  # fewer may not wake a selective unit


def warning(snapshot: Snapshot, recipe: Recipe) -> str:
    """Why this model is useless and what to change, or nothing."""
    silent, units = int(snapshot.activity.silent.sum()), snapshot.code.shape[1]
    is_few = len(snapshot.code) < ENOUGH_EXAMPLES
    if silent > units / 2 and is_few and not snapshot.run(recipe).dead_units():
        return ""
    if silent > units / 2:
        cause = "λ is too large" if recipe.lam else "The pull towards silence is too strong"
        return (
            f"<b>{silent} of {units} units are silent.</b> {cause}. Lower it, then press Restart: "
            "silent units rarely recover."
        )
    if recipe.schedule != Recipe.schedule and (idle := snapshot.run(recipe).idle_steps_notice()):
        return f"<b>{escape(for_page(idle))}</b>"
    if snapshot.step < JUDGED_AFTER:
        return ""
    fault = diagnose(snapshot.activity, recipe, snapshot.step, snapshot.source.examples)
    return f"<b>{escape(for_page(fault))}</b>" if fault else ""


def status_line(snapshot: Snapshot, recipe: Recipe) -> str:
    if fault := warning(snapshot, recipe):
        return fault
    activity, source = snapshot.activity, snapshot.source
    measured = f"<b>measured {activity.mean:.3f}</b>"
    if recipe.phi:
        batch = min(recipe.batch_size, len(source.data.train)), snapshot.code.shape[1]
        attainable = attainable_mean(batch, recipe.mu, recipe.bias)
        measured = f"requested {recipe.mu:g}, attainable {attainable:.3f}, {measured}"
    elif recipe.penalty == "none":
        measured += " (μ has no effect while φ = 0)"
    few = f" on these {len(snapshot.code)} examples" * (len(snapshot.code) < ENOUGH_EXAMPLES)
    backend = source.data.backend
    return (
        f"Mean activity: {measured}. "
        f"Units{few}: {activity.silent.sum()} silent, {activity.always_on.sum()} always on. "
        f"<small>On {backend.name}: {escape(backend.reason[:70])}.</small>"
    )
