"""One update, as the engine's own arrays."""

from typing import NamedTuple, cast

import numpy as np

from explorer.engine.rbm.regularisers import ActivationBias
from explorer.engine.rbm.training import Trainer
from explorer.live.frames import parts
from explorer.live.frames.parts import Frame
from explorer.live.history.snapshot import Snapshot
from explorer.pictures import brightness_bytes, level_bytes, mosaic, signed_bytes
from explorer.runs.recipe import BaseRecipe

EXAMPLES, UNITS = 12, 24  # the corner of the batch that is drawn
SHAPE = (28, 28)


class Trace(NamedTuple):
    v_pos: np.ndarray
    h_pos: np.ndarray
    targets: np.ndarray
    s: np.ndarray
    v_neg: np.ndarray
    h_neg: np.ndarray
    delta_w: np.ndarray  # units × inputs, before momentum and decay


def trace_of(snapshot: Snapshot, recipe: BaseRecipe) -> Trace:
    """The update that `recipe` would make next."""
    run = snapshot.run(recipe)
    phases, change = cast(Trainer, run.trainer).next_update(run.batches)
    response, delta_w = phases.response, run.rbm.split(change)[0].T
    targets = recipe.regulariser(ActivationBias).targets(response)
    arrays = phases.v_pos, response.h, targets, phases.s, phases.v_neg, phases.h_neg, delta_w
    return Trace(*map(run.data.backend.to_host, arrays))


def update(trace: Trace) -> Frame:
    return {
        f"{name}.images": parts.images(parts.placed(_picture(name, array[:EXAMPLES]), 0, 0, 4, 3))
        for name, array in trace._asdict().items()
    }


def _picture(name: str, array: np.ndarray) -> np.ndarray:
    if name == "delta_w":
        return mosaic(signed_bytes(array), SHAPE, 4)
    if name.startswith("v"):
        return mosaic(brightness_bytes(array), SHAPE, 4)
    return level_bytes(array[:, :UNITS].T)
