"""Reading an upload. It is a task's work, which is ended if it takes too long or too much."""

import hashlib
import io
from collections.abc import Mapping, Sequence
from itertools import accumulate

import numpy as np

from explorer.data.loading import load_upload
from explorer.data.options import ReadOptions
from explorer.data.summary import summarise
from explorer.engine.metrics import activity_ratio, mean_and_sd
from explorer.errors import UserError
from explorer.live.history.plan import MOST_CHANGES
from explorer.live.history.sources import DatasetRef, MissingUpload, OpenedModel, outline
from explorer.live.host import Host
from explorer.live.screens.components.uploads import DroppedModel, Preview, Upload
from explorer.runs import model_file
from explorer.runs.fingerprint import is_fingerprint_of
from explorer.runs.record import Record

SHOWN_EXAMPLES = 18
MOST_POINTS = 100_000  # of a model's learning curves, which go with it into every keyframe


def _contents(upload: Upload, host: Host) -> dict[str, bytes]:
    if not host.store.has(upload.key):
        raise MissingUpload(upload.first_name)
    content, ends = host.store.content(upload.key), accumulate(size for _, size in upload.files)
    return {
        name: content[end - size : end]
        for (name, size), end in zip(upload.files, ends, strict=True)
    }


def read_data(upload: Upload, texts: Mapping[str, str], host: Host) -> Preview:
    dataset = load_upload(_contents(upload, host), ReadOptions.from_texts(texts), host.limits.data)
    examples, facts = dataset.examples, summarise(dataset)
    if not dataset.image_shape and examples.min() >= 0 and examples.any():
        ratios = [each for lines in (examples.T, examples) for each in mean_and_sd(_ratios(lines))]
        wording = "lifetime {:.2f} ± {:.2f}, population {:.2f} ± {:.2f}"
        facts["Raw activity ratios"] = wording.format(*ratios)
    data = DatasetRef.of(dataset)
    if not host.store.has(key := data.key(upload.key.owner)):
        host.store.write(key, dataset, examples.nbytes)
    count = max(1, min(SHOWN_EXAMPLES, 250_000 // examples.shape[1]))
    shown = examples[:: max(1, len(examples) // count)][:count].astype(np.float32)
    return Preview(data, outline(dataset, shown), facts)


def _ratios(lines: np.ndarray) -> np.ndarray:
    """Each line's activity ratio, from a few lines at a time to spare memory."""
    step = 1 + 10**6 // lines.shape[1]
    blocks = (lines[start : start + step] for start in range(0, len(lines), step))
    return np.concatenate([activity_ratio(block, axis=1) for block in blocks])


def read_model(upload: Upload, candidates: Sequence[DatasetRef], host: Host) -> DroppedModel:
    """Open it with whichever of `candidates` it was trained on, or else the first that fits."""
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
    if not (fitting := [data for data in candidates if data.n_features == record.shape[0]]):
        raise UserError(
            f"{name} has {record.shape[0]:,} inputs, but {candidates[0].name} has "
            f"{candidates[0].n_features:,} features. "
            "Drop the model's data first, and then the model."
        )
    data, caution = _data_for(record, fitting, host, owner)
    opened = OpenedModel(hashlib.sha256(content).hexdigest()[:20], name, record.state.steps)
    host.store.write(opened.key(owner), record, record.state.nbytes)
    return DroppedModel(opened, record.recipe, data, caution)


def _check_cost(record: Record, host: Host) -> None:
    """A file has the same bounds as a page. Its persistent chains may outnumber its batch."""
    recipe, chains = record.recipe, record.state.memory.get("chain", ())
    host.limits.check(record.shape[0], recipe.but(batch_size=max(recipe.batch_size, len(chains))))


def _data_for(
    record: Record, fitting: Sequence[DatasetRef], host: Host, owner: str
) -> tuple[DatasetRef, str]:
    if (digest := record.origin.digest) is None:
        return fitting[0], "The file does not say what it was trained on: check that this is it."
    for data in fitting:
        if is_fingerprint_of(digest, data.load(host, owner).examples):
            return data, ""
    return fitting[0], (
        "It was trained on other data, or on this data read with other options. "
        "To go on with its own, drop that data and then the model."
    )
