"""Reading an upload. This runs as an errand, which is ended if it takes too long or too much."""

import io
import secrets
import tempfile
from dataclasses import dataclass
from pathlib import Path

import joblib
import numpy as np

from explorer.data.dataset import Dataset, Limits, ReadOptions
from explorer.data.summary import summarise
from explorer.engine.metrics import activity_ratio, mean_and_sd
from explorer.errors import UserError
from explorer.live.plan import OpenedModel
from explorer.live.sources import Data, outline
from explorer.live.store import Store, replacing
from explorer.runs import model_file
from explorer.runs.fingerprint import is_fingerprint_of
from explorer.runs.recipe import Recipe

Manifest = list[tuple[str, int]]  # each file's name and size, in the order of the upload's bytes
SHOWN_EXAMPLES = 18


@dataclass(frozen=True, eq=False)
class Preview:
    """What was understood of some data."""

    data: Data
    sample: Dataset  # a few of its examples
    facts: dict[str, str]


@dataclass(frozen=True, eq=False)
class DroppedModel:
    opened: OpenedModel
    recipe: Recipe
    data: Data  # that which it goes on with
    caution: str


def _contents(file: Path, manifest: Manifest) -> dict[str, bytes]:
    with file.open("rb") as stream:
        return {name: stream.read(size) for name, size in manifest}


def read_data(file: Path, manifest: Manifest, options: ReadOptions, limits: Limits) -> Preview:
    from explorer.data.loading import load_upload  # only errands need the readers

    # Some readers copy a file. If this process is ended, the copy goes with the workspace.
    (scratch := file.with_name(".scratch")).mkdir(exist_ok=True)
    tempfile.tempdir = str(scratch)
    try:
        dataset = load_upload(_contents(file, manifest), options, limits)
    finally:
        tempfile.tempdir = None
    examples, facts = dataset.examples, summarise(dataset)
    if not dataset.image_shape and examples.min() >= 0:
        some = examples[: max(2, min(5000, 10**7 // examples.shape[1]))]
        ratios = [each for axis in (0, 1) for each in mean_and_sd(activity_ratio(some, axis))]
        wording = "lifetime {:.2f} ± {:.2f}, population {:.2f} ± {:.2f}"
        facts["Raw activity ratios"] = wording.format(*ratios)
    data = Data.of(dataset, secrets.token_hex(8))
    with replacing(data.file(file.parent)) as draft:
        joblib.dump(dataset, draft)
    count = max(1, min(SHOWN_EXAMPLES, 250_000 // examples.shape[1]))
    shown = examples[:: max(1, len(examples) // count)][:count].astype(np.float32)
    return Preview(data, outline(dataset, shown), facts)


def read_model(
    file: Path, name: str, candidates: list[Data], limits: Limits, store: Store
) -> DroppedModel:
    """Open it with whichever of `candidates` it was trained on, or else the first that fits."""
    saved = model_file.read(io.BytesIO(file.read_bytes()), name, limits.unpacked_bytes)
    record = saved.layers[0]
    if saved.kind != "rbm" or record.has_own_targets:
        raise UserError(
            f"{name} is a deep network or has its own targets. Open it in Python, "
            "with explorer.load."
        )
    if not (fitting := [data for data in candidates if data.n_features == record.shape[0]]):
        raise UserError(
            f"{name} has {record.shape[0]:,} inputs, but {candidates[0].name} has "
            f"{candidates[0].n_features:,} features. "
            "Drop the model's data first, and then the model."
        )
    data, caution = _data_for(saved, fitting, file.parent)
    opened = OpenedModel(name, f"{secrets.token_hex(8)}.record", record.state.steps)
    store.write(file.with_name(opened.file), record)
    return DroppedModel(opened, record.recipe, data, caution)


def _data_for(saved: model_file.SavedModel, fitting: list[Data], folder: Path) -> tuple[Data, str]:
    if (digest := saved.layers[0].origin.digest) is None:
        return fitting[0], "The file does not say what it was trained on: check that this is it."
    for data in fitting:
        if is_fingerprint_of(digest, data.load(folder).examples):
            return data, ""
    return fitting[0], (
        "It was trained on other data, or on this data read with other options. "
        "To go on with its own, drop that data and then the model."
    )
