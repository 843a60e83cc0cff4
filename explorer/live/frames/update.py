"""One update of an RBM, as pictures of the engine's own arrays."""

from typing import cast

from explorer.engine.rbm.regularisers import ActivationBias
from explorer.engine.rbm.training import Trainer
from explorer.lessons.demonstrations import STAGES
from explorer.live.history.snapshot import Snapshot
from explorer.pictures.gallery import CodeCorner, Gallery
from explorer.pictures.picture import Picture
from explorer.pictures.tiles import brightness_bytes, signed_bytes
from explorer.runs.families.rbm import Recipe

EXAMPLES, UNITS, COLUMNS = 12, 24, 4  # the corner of the batch that a page shows


def stage_pictures(snapshot: Snapshot, recipe: Recipe) -> dict[str, Picture]:
    """Return a picture of each stage of the update that `recipe` would make next, by its name."""
    run, dataset = snapshot.run(recipe), snapshot.source.dataset
    phases, change = cast(Trainer, run.trainer).next_update(run.batches)
    arrays = {
        "v_pos": phases.v_pos,
        "h_pos": phases.response.h,
        "targets": recipe.regulariser(ActivationBias).targets(phases.response),
        "s": phases.s,
        "v_neg": phases.v_neg,
        "h_neg": phases.h_neg,
        "delta_w": run.rbm.split(change)[0].T,  # units × inputs, before momentum and decay
    }
    pictures: dict[str, Picture] = {}
    for number, (name, (symbol, *_)) in enumerate(STAGES.items(), 1):
        array, title = run.data.backend.to_host(arrays[name]), f"Stage {number}: {symbol}"
        if name in ("v_pos", "v_neg", "delta_w"):
            item, to_bytes = (
                ("unit", signed_bytes) if name == "delta_w" else ("example", brightness_bytes)
            )
            names = [f"{item} {row}" for row in range(len(array))]
            pictures[name] = Gallery(
                array, names, dataset, COLUMNS, EXAMPLES, (), to_bytes, title=title
            )
        else:
            before = run.data.backend.to_host(arrays["h_pos"]) if name == "s" else None
            pictures[name] = CodeCorner(array, EXAMPLES, UNITS, before, title=title)
    return pictures
