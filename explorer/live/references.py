"""Plain values that name data, dropped files and models, which are themselves kept in a store."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple, Protocol, Self

from explorer.data.dataset import Dataset
from explorer.data.preprocessing import DataFacts
from explorer.errors import UserError
from explorer.live.store import Key, Store
from explorer.runs.defaults import recipe_for
from explorer.runs.families import DEFAULT_FAMILY, family_named
from explorer.runs.fingerprint import fingerprint
from explorer.runs.recipe import BaseRecipe
from explorer.runs.record import Record

SCALED_PRIORITY = 9
NAMED_SETS: dict[str, tuple[str, Mapping[str, Any]]] = {  # each id's arguments for `load_data`
    **{
        name: (name, {})
        for name in ("digits", "photos", "bars", "superposition", "assemblies", "session")
    },
    "colour": ("photos", {"colour": True, "patch_size": 8}),
}


def short_hash(*values: object) -> str:
    """Return a hash of the values' `repr`, as 20 hexadecimal digits."""
    return hashlib.blake2b(repr(values).encode(), digest_size=10).hexdigest()


class Keeper(Protocol):
    """The part of a host that keeps the data and the models that references name."""

    @property
    def store(self) -> Store: ...

    def named_set(self, id: str) -> Dataset:
        """Return the built-in data set that has this id."""


class _Ids:
    """The set of valid ids, which are short and alphanumeric since they go into files' names."""

    def __contains__(self, id: str) -> bool:
        return id.isascii() and id.isalnum() and len(id) <= 40


Id = Annotated[str, _Ids()]


class MissingUpload(UserError):
    """The error for an upload that is no longer stored. Its argument is the file's name."""

    def __str__(self) -> str:
        return (
            f"This needs {self.args[0]}, which is no longer here. Drop it again under Your data, "
            "and it will go on from where it was."
        )


@dataclass(frozen=True)
class DatasetRef:
    """A reference to a data set, with what a page must know before the data is loaded."""

    id: Id  # an upload's is a digest, so the same file read in the same way has the same one
    name: str
    n_features: Annotated[int, range(1, 10**9)]
    facts: DataFacts
    settings: dict[str, Any] = field(default_factory=dict)  # those that it is usually run with
    has_truth: bool = False

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        """Return a reference to a data set, whose id hashes its contents and how it was read."""
        labels = None if dataset.labels is None else dataset.labels.tolist()
        read_as = dataset.name, dataset.feature_names, dataset.options.chosen(), labels
        arrays = (each for each in (dataset.examples, dataset.position) if each is not None)
        id = short_hash(*map(fingerprint, arrays), *read_as)
        width, has_truth = dataset.examples.shape[1], dataset.truth is not None
        return cls(id, dataset.name, width, DataFacts.of(dataset), {}, has_truth)

    def recipe(self, family: str = DEFAULT_FAMILY, **settings: Any) -> Any:
        """Return the family's default recipe for this data, with `settings` on top."""
        return recipe_for(
            self.facts, family, **family_named(family).known(self.settings) | settings
        )

    @property
    def is_built_in(self) -> bool:
        return self.id in NAMED_SETS

    @property
    def link_values(self) -> dict[str, str]:
        """The values by which a link's query names this data."""
        return {"data": self.id} if self.is_built_in else {"own": self.name}

    def key(self, owner: str, detail: str = "dataset") -> Key:
        """Return the store's key for the data set, or for what `detail` names that is made of it.

        What is made from an upload belongs to its owner, and counts against their share.
        """
        return Key(self.id, detail, SCALED_PRIORITY, "" if self.is_built_in else owner)

    def require(self, host: Keeper, owner: str) -> None:
        """Raise MissingUpload unless the data is built in or is in the owner's store."""
        if not (self.is_built_in or host.store.has(self.key(owner))):
            raise MissingUpload(self.name)

    def load(self, host: Keeper, owner: str) -> Dataset:
        """Return the data set itself, or raise MissingUpload if it is no longer stored."""
        self.require(host, owner)
        if self.is_built_in:
            return host.named_set(self.id)
        return host.store.read(self.key(owner))


class OpenedModel(NamedTuple):
    """A reference to a model file that was dropped on a page."""

    id: Id  # a digest of the file
    name: str
    step: Annotated[int, range(10**12)]

    def key(self, owner: str) -> Key:
        """Return the store's key for the model's record."""
        return Key(self.id, "record", owner=owner)

    def load(self, host: Keeper, owner: str) -> Record:
        """Return the model's record, or raise MissingUpload if it is no longer stored."""
        record: Record | None = host.store.read(self.key(owner))
        if record is None or record.state.steps != self.step:
            raise MissingUpload(self.name)
        return record


class Upload(NamedTuple):
    """A reference to the files that were dropped on a page at one time."""

    key: Key  # of its bytes
    files: tuple[tuple[str, int], ...]  # each one's name and size, in the order of the bytes
    is_model: bool = False  # a model and its data may be dropped together, and are read apart

    @property
    def size(self) -> int:
        """The total bytes of all the files."""
        return sum(size for _, size in self.files)

    @property
    def first_name(self) -> str:
        """The name of the first file that is to be read, cut to 200 characters."""
        return self.names[0][:200]

    @property
    def names(self) -> list[str]:
        """The names of the files that are to be read: a model's, or else those of the data."""
        return [name for name, _ in self.files if _is_model(name) == self.is_model]

    def model(self) -> "Upload | None":
        """Return the upload as a model, if it holds exactly one."""
        as_model = self._replace(is_model=True)
        return as_model if len(as_model.names) == 1 else None


def _is_model(name: str) -> bool:
    """Return whether a file's name has the suffix of a model file."""
    return name.lower().endswith(".rbm")


@dataclass(frozen=True, eq=False)
class Preview:
    """A summary and a sample of uploaded data, which show the visitor how it was read."""

    data: DatasetRef
    sample: Dataset  # a few of its examples
    facts: dict[str, str]


@dataclass(frozen=True, eq=False)
class DroppedModel:
    """A model file that has been read, with the data on which it will go on training."""

    opened: OpenedModel
    recipe: BaseRecipe
    data: DatasetRef  # that which it goes on with
    caution: str
    preview: Preview | None = None  # of the dropped file, if that was read again as the model says


class DataAtHand(NamedTuple):
    """The data that a dropped model could go on with."""

    sets: Sequence[DatasetRef]  # the likeliest first
    file: Upload | None  # the one that was dropped last
    texts: Mapping[str, str]  # its options, as they were typed


class ModelNeedsData(UserError):
    """The error for a dropped model whose data is not at hand.

    The model waits for the next file that is dropped.
    """
