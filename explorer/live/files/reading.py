"""Reading an upload. It is a task's work, which is ended if it takes too long or too much."""

import hashlib
import io
from collections.abc import Mapping
from dataclasses import replace
from itertools import accumulate

import numpy as np

from explorer.data.dataset import Dataset
from explorer.data.errors import DataError, listed
from explorer.data.layout import Layout
from explorer.data.loading import load_upload
from explorer.data.options import ReadOptions
from explorer.data.spikes.behaviour import behaviour_columns, with_behaviour
from explorer.data.summary import summarise
from explorer.engine.metrics import activity_ratio, mean_and_sd
from explorer.errors import UserError
from explorer.live.history.plan import MOST_CHANGES
from explorer.live.history.sources import outline
from explorer.live.host import Host
from explorer.live.references import (
    DataAtHand,
    DatasetRef,
    DroppedModel,
    MissingUpload,
    ModelNeedsData,
    OpenedModel,
    Preview,
    Upload,
)
from explorer.runs import model_file
from explorer.runs.fingerprint import Origin, is_fingerprint_of
from explorer.runs.record import Record

SHOWN_EXAMPLES = 18
MOST_POINTS = 100_000  # of a model's learning curves, which go with it into every keyframe


def _contents(upload: Upload, host: Host) -> dict[str, bytes]:
    """Return the bytes of each file that is to be read, by name, or raise MissingUpload."""
    if not host.store.has(upload.key):
        raise MissingUpload(upload.first_name)
    content, ends = host.store.content(upload.key), accumulate(size for _, size in upload.files)
    wanted = set(upload.names)
    return {
        name: content[end - size : end]
        for (name, size), end in zip(upload.files, ends, strict=True)
        if name in wanted
    }


def read_data(
    upload: Upload, texts: Mapping[str, str], recording: DatasetRef | None, host: Host
) -> Preview:
    """Read and store dropped data, with the options typed in `texts`, and return a preview.

    On a page that has a `recording`, a table of positions or stimuli is joined to the spikes.
    """
    contents, limits, owner = _contents(upload, host), host.limits.data, upload.key.owner
    options, second = ReadOptions.from_texts(texts), None
    if recording and len(contents) <= 2 and not options.names("time"):
        second = next(
            (n for n, each in contents.items() if behaviour_columns(n, each, limits)), None
        )
    if not (recording and second):
        return _stored(load_upload(contents, options, limits), owner, host)
    table = contents.pop(second)
    spikes = load_upload(contents, options, limits) if contents else _alone(recording, owner, host)
    return _stored(with_behaviour(spikes, second, table, limits), owner, host)


def _alone(recording: DatasetRef, owner: str, host: Host) -> Dataset:
    """Return an earlier recording without its layout, which is not that of the dropped file."""
    if recording.is_built_in:
        raise DataError("This is a table of positions or stimuli. Drop its spikes first.")
    return replace(recording.load(host, owner), layout=Layout())


def _stored(dataset: Dataset, owner: str, host: Host) -> Preview:
    """Keep the data in the store, and return what the drawer shows of it."""
    examples, facts = dataset.examples, summarise(dataset)
    if not dataset.image_shape and examples.min() >= 0 and examples.any():
        ratios = [each for lines in (examples.T, examples) for each in mean_and_sd(_ratios(lines))]
        wording = "lifetime {:.2f} ± {:.2f}, population {:.2f} ± {:.2f}"
        facts["Raw activity ratios"] = wording.format(*ratios)
    data = DatasetRef.of(dataset)
    if not host.store.has(key := data.key(owner)):
        host.store.write(key, dataset, examples.nbytes)
    count = max(1, min(SHOWN_EXAMPLES, 250_000 // examples.shape[1]))
    shown = examples[:: max(1, len(examples) // count)][:count].astype(np.float32)
    return Preview(data, outline(dataset, shown), facts)


def _ratios(lines: np.ndarray) -> np.ndarray:
    """Return each row's activity ratio, computed a few rows at a time to spare memory."""
    step = 1 + 10**6 // lines.shape[1]
    blocks = (lines[start : start + step] for start in range(0, len(lines), step))
    return np.concatenate([activity_ratio(block, axis=1) for block in blocks])


def read_model(upload: Upload, at_hand: DataAtHand, host: Host) -> DroppedModel:
    """Read and store a dropped model file, and return it with the data that it will use.

    That is the data that it was trained on, or a file with the same columns. Raises ModelNeedsData
    if neither is at hand, and a UserError for a model that a page cannot run.
    """
    name, owner, [content] = upload.first_name, upload.key.owner, _contents(upload, host).values()
    saved = model_file.read(io.BytesIO(content), name, host.limits.data.unpacked_bytes)
    record = saved.layers[0]
    is_long = len(record.history) > MOST_POINTS or len(record.steering.changes) > MOST_CHANGES
    if saved.kind == model_file.STACK or record.has_own_targets or is_long:
        raise UserError(
            f"{name} is a deep network, has its own targets or has a very long past. "
            "Open it in Python, with explorer.load."
        )
    _check_cost(record, host)
    data, preview = _data_for(name, record, at_hand, owner, host)
    caution = _caution(record.origin, data.load(host, owner))
    opened = OpenedModel(hashlib.sha256(content).hexdigest()[:20], name, record.state.steps)
    host.store.write(opened.key(owner), record, record.state.nbytes)
    return DroppedModel(opened, record.recipe, data, caution, preview)


def _check_cost(record: Record, host: Host) -> None:
    """Raise a SettingError if a model from a file passes the limits that a page has.

    The model's persistent chains may outnumber its batch, so the larger number counts.
    """
    recipe, chains = record.recipe, record.state.memory.get("chain", ())
    host.limits.check(
        record.shape[0], recipe.replace(batch_size=max(recipe.batch_size, len(chains)))
    )


def _data_for(
    name: str, record: Record, at_hand: DataAtHand, owner: str, host: Host
) -> tuple[DatasetRef, Preview | None]:
    """Return the data for a model, with a preview if the dropped file had to be read again.

    Raises ModelNeedsData if no data at hand fits the model.
    """
    origin, width = record.origin, record.shape[0]
    fitting = [data for data in at_hand.sets if data.n_features == width]
    for data in fitting:
        if _is_own(origin, data.load(host, owner)):
            return data, None
    refusal = ""
    if at_hand.file:
        try:
            preview = _stored(_read_for(record, at_hand.file, at_hand.texts, host), owner, host)
            return preview.data, preview
        except DataError as error:
            refusal = f" It does not fit {at_hand.file.first_name}. {error.args[0]}"
    elif fitting and origin.digest is origin.columns is None:
        return fitting[0], None
    columns = f"the columns {listed(origin.columns)}" if origin.columns else f"{width:,} features"
    raise ModelNeedsData(
        f"{name} was trained on {origin.name or 'data'}, with {columns}. Drop that data, and the "
        f"model opens with it.{refusal}"
    )


def _read_for(record: Record, file: Upload, texts: Mapping[str, str], host: Host) -> Dataset:
    """Read a dropped file into a model's columns, or raise a DataError if it does not fit.

    The options that the model's own data was read with are tried first, then the visitor's.
    """
    origin, width, contents = record.origin, record.shape[0], _contents(file, host)
    own, typed = origin.options or {}, ReadOptions.from_texts(texts).chosen()
    errors = []
    # An older model has no options. Without a label, no column of its own is set aside.
    for options in own, own | typed, typed, typed | {"label": False}:
        try:
            dataset = load_upload(contents, ReadOptions.from_json(options), host.limits.data)
            dataset = origin.fitted(dataset, takes_any_order=True)
            if (count := dataset.examples.shape[1]) == width:
                return dataset
            raise DataError(f"That has {count:,} features.")
        except DataError as error:
            errors.append(error)
    raise errors[2]


def _is_own(origin: Origin, dataset: Dataset) -> bool:
    """Return whether the data has the values, and any columns' names, that a model remembers."""
    is_named_alike = (
        not (origin.columns and dataset.feature_names) or origin.columns == dataset.feature_names
    )
    return (
        origin.digest is not None
        and is_named_alike
        and is_fingerprint_of(origin.digest, dataset.examples)
    )


def _caution(origin: Origin, dataset: Dataset) -> str:
    """Return a warning if the data may not be what the model was trained on, or else ""."""
    if origin.digest is None:
        return "The file does not say what it was trained on: check that this is it."
    return "" if _is_own(origin, dataset) else "It was trained on other data of this shape."
