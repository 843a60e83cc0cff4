"""Runs to and from one versioned file: a zip of NumPy arrays and JSON, with no pickle."""

import io
import json
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO, Any, Self

import numpy as np

from explorer.data.preprocessing import Preprocessing
from explorer.engine.trainer import State
from explorer.errors import UserError
from explorer.runs.families import DEFAULT_FAMILY, FAMILIES
from explorer.runs.families.family import Family
from explorer.runs.fingerprint import Origin
from explorer.runs.migrations import from_version_2, settings_added_since, with_estimated_mean
from explorer.runs.recipe import MAX_WEIGHTS
from explorer.runs.record import Change, Point, Record, Steering

FORMAT, VERSION = "rbm-explorer", 4
STACK = "dbn"  # the kind of a file that holds layers of the default family
_HEADER_WITHIN = 512  # bytes. The header is the first entry, and is not compressed.


class ModelFileError(UserError):
    """A model file is damaged, too large, or from a later release."""


@dataclass(frozen=True, eq=False)
class SavedModel:
    """The content of a model file: a record for each layer, and the saver's own details."""

    kind: str  # the name of its family, or STACK
    layers: tuple[Record, ...]
    details: dict[str, Any]  # JSON that the saver wants back, such as the length of the run
    version: int = VERSION  # of the file that it was read from

    @classmethod
    def of(cls, record: Record, details: dict[str, Any] | None = None) -> Self:
        """Return a saved model whose only layer is `record`."""
        return cls(record.recipe.family, (record,), details or {})


def to_bytes(model: SavedModel) -> bytes:
    """Return the bytes of a model file: a JSON header and each layer's arrays, in one zip."""
    arrays: dict[str, Any] = {}
    layers = []
    for number, record in enumerate(model.layers):
        named = {
            "parameters": record.state.parameters,
            "velocity": record.state.velocity,
            **record.state.memory,
            "data_mean": record.data_mean,
            "history": np.array(record.history, dtype=np.float64).reshape(-1, len(Point._fields)),
            "offset": record.preprocessing.offset,
            "scale": record.preprocessing.scale,
            "whitening": record.preprocessing.whitening,
        }
        arrays |= {f"{number}.{name}": array for name, array in named.items() if array is not None}
        layers.append(
            {
                "recipe": asdict(record.steering.first),
                "changes": record.steering.changes,
                "steps": record.state.steps,
                "has_own_targets": record.has_own_targets,
                "origin": asdict(record.origin),
                "unchecked_up_to": record.preprocessing.unchecked_up_to,
            }
        )
    header = {"format": FORMAT, "version": VERSION, "kind": model.kind, "layers": layers}
    text = json.dumps({**header, "details": model.details})
    buffer = io.BytesIO()
    np.savez(buffer, header=np.frombuffer(text.encode(), np.uint8), **arrays)
    return buffer.getvalue()


def read(stream: IO[bytes], name: str, max_bytes: int = 20 * MAX_WEIGHTS) -> SavedModel:
    """Read a model file of this or any earlier version, and return its content.

    Raise a ModelFileError, which calls the file `name`, if the file is damaged, is from a later
    release or unpacks to more than `max_bytes`.
    """
    try:
        if sum(entry.file_size for entry in zipfile.ZipFile(stream).infolist()) > max_bytes:
            raise ModelFileError(
                f"{name} unpacks to more than the limit of {max_bytes // 10**6:,} MB."
            )
        stream.seek(0)
        arrays = np.load(stream, allow_pickle=False)
        header = json.loads(arrays["header"].tobytes())
        _require(header["format"] == FORMAT, "another format")
        if header["version"] > VERSION:
            raise ModelFileError(
                f"{name} was saved by a newer rbm-explorer (format {header['version']}; this one "
                f"reads up to {VERSION}). Upgrade rbm-explorer to open it."
            )
        family = FAMILIES[DEFAULT_FAMILY if header["kind"] == STACK else header["kind"]]
        layers = tuple(
            _record(arrays, number, layer, family, header["version"])
            for number, layer in enumerate(header["layers"])
        )
        _require(len(layers) > 0, "no layers")
        details = dict(header["details"])
        if header["version"] <= 2:
            layers, details = from_version_2(layers, details)
        return SavedModel(header["kind"], layers, details, header["version"])
    except ModelFileError:
        raise
    except Exception as error:  # zip, NumPy and JSON each fail in their own ways
        raise ModelFileError(
            f"{name} is damaged, or is not an rbm-explorer model ({error})."
        ) from error


def check_replaceable(path: Path) -> None:
    """Raise a ModelFileError if saving to `path` would overwrite anything but a model file.

    An empty file may be overwritten.
    """
    if path.is_file() and path.stat().st_size and not _is_model_file(path):
        raise ModelFileError(
            f"{path} exists and is not an rbm-explorer model, so it was left as it is. "
            "Choose another name, such as one that ends in .rbm."
        )


def _is_model_file(path: Path) -> bool:
    """Return whether the file starts as a model file of any version does, even if cut short."""
    with path.open("rb") as stream:
        start = stream.read(_HEADER_WITHIN)
    return start.startswith(b"PK") and f'{{"format": "{FORMAT}"'.encode() in start


def _record(
    arrays: Any, number: int, layer: dict[str, Any], family: Family[Any], version: int
) -> Record:
    """Return the record of layer `number`, from a file's arrays and the layer's JSON header.

    Raise an error if an array is missing, misshapen or not finite, or the header is inconsistent.
    """
    recipe = family.recipe(**settings_added_since(version, family.name) | layer["recipe"])
    width = len(arrays[f"{number}.offset"])
    size, velocity_size = family.sizes((width, recipe.n_components))

    def array(name: str, dtype: type, *shape: int | None, optional: bool = False) -> Any:
        """Return the layer's named array, checked against `shape`, where None is any length."""
        if optional and f"{number}.{name}" not in arrays:
            return None
        found = arrays[f"{number}.{name}"]
        fits = all(wanted in (None, side) for wanted, side in zip(shape, found.shape, strict=True))
        _require(fits and (name == "history" or np.isfinite(found).all()), f"bad {name}")
        return found.astype(dtype, copy=False)

    state = State(
        int(layer["steps"]),
        array("parameters", np.float32, size),
        array("velocity", np.float32, velocity_size),
        {
            name: array(name, np.float32, *[None] * (axes - 1), recipe.n_components)
            for name, axes in family.memory_axes.items()
            if f"{number}.{name}" in arrays
        },
    )
    _require(all(each.size for each in state.memory.values()), "empty chains")
    preprocessing = Preprocessing(
        recipe.scaling,
        array("offset", np.float64, width),
        array("scale", np.float64, width),
        array("whitening", np.float64, width, width, optional=recipe.scaling != "whiten"),
        float(layer["unchecked_up_to"]) if layer.get("unchecked_up_to") else None,
    )
    points = array("history", np.float64, None, len(Point._fields)).tolist()
    history = tuple(Point(int(step), *measures) for step, *measures in points)
    changes = tuple(Change(int(step), dict(settings)) for step, settings in layer["changes"])
    for change in changes:
        changed = recipe.replace(**change.settings).differences(recipe)
        _require(not recipe.restarting(changed), "bad changes")
    _require(state.steps >= 0, "bad step count")
    mean = np.zeros(width) if version == 1 else array("data_mean", np.float32, width)
    own_targets = bool(layer["has_own_targets"])
    origin = Origin.parsed(**layer.get("origin", {}))
    _require(origin.columns is None or len(origin.columns) == width, "bad columns")
    _require(origin.fills is None or len(origin.fills) == width, "bad fills")
    steering = Steering(recipe, changes)
    record = Record(steering, history, preprocessing, state, mean, own_targets, origin)
    return with_estimated_mean(record) if version == 1 else record


def _require(condition: Any, problem: str) -> None:
    """Raise a ValueError with the message `problem` unless `condition` holds."""
    if not condition:
        raise ValueError(problem)
