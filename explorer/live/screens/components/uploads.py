"""One visitor's files: they arrive in pieces, are read by tasks, and are listed by their names."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Annotated, Any

from explorer.data.dataset import DataError
from explorer.data.layout import Layout
from explorer.data.options import OPTIONS
from explorer.errors import UserError
from explorer.live.history.services import Services
from explorer.live.host import Task
from explorer.live.links import Link
from explorer.live.presets import BUILT_IN, PORTABLE
from explorer.live.references import (
    DataAtHand,
    DatasetRef,
    DroppedModel,
    Id,
    ModelNeedsData,
    Preview,
    Upload,
)
from explorer.live.store import Key
from explorer.runs.families import ANY_SETTINGS

MOST_KEPT = 6  # data sets, and as many models. An older one is asked for again if a run needs it.


@dataclass(frozen=True)
class Listed:
    """Data that has been used, and how its file was read."""

    data: DatasetRef
    first_name: str = ""
    texts: Annotated[dict[str, str], range(2000)] = field(default_factory=dict)


@dataclass(frozen=True)
class UploadsState:
    """The uploaded data sets and the ids of the models that a visitor has used lately."""

    listed: Annotated[tuple[Listed, ...], range(MOST_KEPT + 1)] = ()
    models: Annotated[tuple[Id, ...], range(MOST_KEPT + 1)] = ()


class Uploads:
    """One visitor's dropped files, from their arrival to their place in the menu of data.

    There is one read at a time, and a model waits for its data.
    """

    def __init__(self, services: Services) -> None:
        self._services, self._host, self._owner = services, services.host, services.owner
        self.state = UploadsState()
        self.arriving: Upload | None = None
        self.received = 0
        self.file: Upload | None = None  # the data's, which is kept for new options
        self.texts: dict[str, str] = {}  # its options, as they were typed
        self.preview: Preview | None = None
        self.layout = Layout()  # of the last read, even if that ended in a question
        self.problem = self.model_problem = ""
        self._model: Upload | None = None
        self._waiting_model: Upload | None = None
        self._unused: DatasetRef | None = None  # a recording that was dropped, and not yet used
        self._task: Task[Any] | None = None

    @property
    def is_queueing(self) -> bool:
        """Whether the task that reads a file is waiting for its turn."""
        return bool(self._task and self._task.is_queued)

    # The list.

    def choices(self, built_in: Sequence[str], chosen: DatasetRef) -> list[tuple[str, str]]:
        """Return the (id, label) options of a menu of data: the built-in sets, then the uploads."""
        own = {each.id: each.name for each in (*self._datasets, chosen) if not each.is_built_in}
        return [*((id, id) for id in built_in), *own.items()]

    def chosen(self, id: object, built_in: dict[str, DatasetRef]) -> DatasetRef:
        """Return the built-in or uploaded data with this id, or else raise a UserError."""
        for data in *built_in.values(), *self._datasets:
            if data.id == id:
                return data
        raise UserError(f"The data must be one of those that are listed, not {id!r:.40}.")

    def linked(self, link: Link) -> DatasetRef | None:
        """Return the upload that a link names, or None if it names none that this visitor has.

        If the upload is missing, a note on the link tells the visitor, and the link's settings that
        suit only that data are dropped.
        """
        name = link.text("own")
        found = next((data for data in self._datasets if data.name == name), None)
        if name and not found:
            link.notes.append(
                f"These settings were used with uploaded data ({name:.60}). "
                "Drop it again under Your data."
            )
            for setting in set(ANY_SETTINGS) - set(PORTABLE):
                link.text(setting)  # read and dropped: these suit the other data
        return found

    def add(self, data: DatasetRef) -> DatasetRef:
        """Add `data` to the list of uploads, and return it under a name that no other has.

        Only the latest MOST_KEPT data sets stay listed.
        """
        self._unused = None
        others = [each for each in self.state.listed if each.data.id != data.id]
        entry = next((each for each in self.state.listed if each.data.id == data.id), None)
        names = (data.name[:200] + f" ({n})" * (n > 1) for n in range(1, MOST_KEPT + 2))
        name = next(name for name in names if all(name != each.data.name for each in others))
        data = replace(data, name=entry.data.name if entry else name)
        entry = entry or Listed(data, self.file.first_name if self.file else "", dict(self.texts))
        self.state = replace(self.state, listed=(*others, replace(entry, data=data))[-MOST_KEPT:])
        return data

    @property
    def _datasets(self) -> list[DatasetRef]:
        """The listed data sets, the oldest first."""
        return [each.data for each in self.state.listed]

    @property
    def _ids(self) -> set[str]:
        """The ids of the listed data sets."""
        return {data.id for data in self._datasets}

    # Arriving.

    def begin(self, manifest: object) -> None:
        """Start an upload of the files whose names and sizes are in `manifest`.

        A malformed manifest, or several models at once, raises a UserError. An upload that is empty
        or too large is recorded as a problem for the drawer to show.
        """
        upload = Upload(Key(secrets.token_hex(8), "upload", owner=self._owner), _files(manifest))
        if not (upload.names or upload.model()):
            raise UserError("Drop one model at a time.")
        upload = upload._replace(is_model=not upload.names)
        if upload.model():
            self._waiting_model = None
        if self._model or not upload.is_model:
            self._cancel()
        self.arriving, self.received, self._model, self.model_problem = None, 0, None, ""
        if not upload.is_model:
            again = (each for each in self.state.listed if each.first_name == upload.first_name)
            lost = (e for e in again if not self._host.store.has(e.data.key(self._owner)))
            self.texts = dict(next((each.texts for each in lost), {}))
            if self.preview and self.preview.sample.bin_width:
                self._unused = None if self.preview.data.id in self._ids else self.preview.data
            self.file, self.preview, self.problem, self.layout = None, None, "", Layout()
        self._tidy()
        try:
            self._check_size(upload.size)
            self._host.store.reserve(upload.key, upload.size)
            self.arriving = upload
        except UserError as error:
            self._refuse(upload, str(error))

    def receive(self, piece: object) -> None:
        """Store the next piece of the arriving upload, which is ready to read after its last."""
        if not ((upload := self.arriving) and isinstance(piece, bytes)):
            return
        piece, self.arriving = piece[: upload.size - self.received], None
        try:
            self._host.store.fill(upload.key, self.received, piece)
        except UserError as error:
            self._refuse(upload, str(error))
            return
        self.received += len(piece)
        if self.received < upload.size:
            self.arriving = upload
        elif upload.is_model:
            self._model = upload
        else:
            self.file, self._model = upload, upload.model() or self._waiting_model

    def _check_size(self, size: int) -> None:
        """Raise a UserError if an upload of `size` bytes is empty, or over the host's limit."""
        if not size:
            raise UserError("What was dropped is empty.")
        if size > (most := self._host.limits.upload_mb) * 10**6:
            raise UserError(
                f"Sorry, {size / 1e6:,.1f} MB is too large: this server takes uploads of up to "
                f"{most} MB. Use a part of the data, or run rbm-explorer on your own machine."
            )

    def _refuse(self, upload: Upload | None, problem: str) -> None:
        """Record why an upload of data or of a model failed, for the drawer to show."""
        if upload and upload.is_model:
            self.model_problem, self._model = problem, None
        else:
            self.problem = problem

    # Reading.

    def set_option(self, name: str, text: object) -> None:
        """Set the text of one reading option, so that the file is read again."""
        self._cancel()
        self.texts[name], self.preview, self.problem = str(text)[:1000], None, ""
        self._model, self.model_problem = self._model or self._waiting_model, ""

    @property
    def is_reading(self) -> bool:
        """Whether a file of data has arrived, and has no preview or problem yet."""
        return bool(self.file and not (self.preview or self.problem))

    @property
    def is_busy(self) -> bool:
        """Whether a file of data or a model has yet to be read."""
        return self.is_reading or bool(self._model)

    def work(
        self, in_use: DatasetRef | None, takes_behaviour: bool
    ) -> Preview | DroppedModel | None:
        """Go on reading, and return the outcome when a read ends.

        A model may go with any data that is at hand. With `takes_behaviour`, a table of times and
        positions goes with the recording that was dropped last, or else with the one in use.
        """
        upload = self.file if self.is_reading else self._model
        if upload is None:
            return None
        self._task = self._task or self._start_reading(upload, in_use, takes_behaviour)
        if not self._task.is_done:
            return None
        task, self._task, outcome = self._task, None, None
        self._services.counters.changes += 1
        try:
            outcome = task.result()
        except DataError as error:
            self._refuse(upload, error.args[0])  # without the first rows, which the page lays out
            self.layout = error.layout or self.layout
        except UserError as error:
            self._refuse(upload, str(error))
            if isinstance(error, ModelNeedsData):
                self._waiting_model = upload
        if isinstance(outcome, Preview):
            self.preview, self.layout = outcome, outcome.sample.layout
        elif outcome:
            others = (id for id in self.state.models if id != outcome.opened.id)
            self.state = replace(self.state, models=(*others, outcome.opened.id)[-MOST_KEPT:])
            self._model = self._waiting_model = None
            if outcome.preview:
                self._adopt(outcome.preview)
        self._tidy()
        return outcome

    def _adopt(self, preview: Preview) -> None:
        """Take the preview, layout and options with which a dropped model has read the data."""
        self.preview, self.layout, self.problem = preview, preview.sample.layout, ""
        chosen = preview.sample.options.chosen()
        self.texts = {name: OPTIONS[name].text(value) for name, value in chosen.items()}

    def leave(self) -> None:
        """Cancel any read and abandon any arriving upload, since the visitor has left.

        A read starts again when the visitor is back. An upload cannot.
        """
        self._cancel()
        if upload := self.arriving:
            self.arriving = None
            self._refuse(upload, "The upload was cut off. Drop the file again.")

    def stop(self, message: str) -> None:
        """Cancel any read that is under way, and record `message` as its problem."""
        if self.is_busy:
            self._cancel()
            self._refuse(self.file if self.is_reading else self._model, message)

    def _start_reading(
        self, upload: Upload, in_use: DatasetRef | None, takes_behaviour: bool
    ) -> Task[Any]:
        """Start and return the task that reads an upload, as data or as a model."""
        host = self._host
        recording = (self._unused or in_use) if takes_behaviour else None
        work: partial[Any] = partial(host.files.read_data, upload, dict(self.texts), recording)
        if upload.is_model:
            known = self.preview and self.preview.data, in_use, *self._datasets[::-1]
            sets = [d for d in known if d and (d.is_built_in or host.store.has(d.key(self._owner)))]
            at_hand = DataAtHand([*sets, *BUILT_IN.values()], self.file, dict(self.texts))
            work = partial(host.files.read_model, upload, at_hand)
        what = f"Reading {upload.first_name}"
        return host.start(Task(what, work, self._owner, seconds=host.limits.read_seconds))

    def _cancel(self) -> None:
        """Cancel the task that is reading a file, if there is one."""
        if self._task:
            self._task.cancel()
        self._task = None

    def _tidy(self) -> None:
        """Delete the visitor's stored files that are no longer needed, unless a read is running."""
        if self._task is None:  # or its file might go before it has been named
            ids = {*self.state.models, *self._ids, self._unused.id if self._unused else ""}
            uploads = self.arriving, self.file, self._model, self._waiting_model
            ids |= {each.key.id for each in uploads if each}
            self._host.store.keep_only(
                self._owner, ids | {self.preview.data.id if self.preview else ""}
            )


def _files(manifest: object) -> tuple[tuple[str, int], ...]:
    """Return the (name, size) pairs in an upload's manifest, or raise a UserError if malformed."""
    files = []
    for entry in manifest if manifest and isinstance(manifest, list) else [None]:
        match entry:
            case [str(name), int(size)] if 0 <= size < 10**15:
                files.append((name.lstrip("/"), size))
            case _:
                raise UserError("An upload starts with a list of its files' names and sizes.")
    return tuple(files)
