"""One visitor's upload: it arrives in pieces, is read with their options, and is previewed."""

import secrets
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from html import escape

from explorer.data.preprocessing import SCALINGS
from explorer.engine.rbm.visible import VISIBLE_UNITS
from explorer.errors import UserError
from explorer.live.commands import Handlers, one_of
from explorer.live.errands import Errand
from explorer.live.frames import parts
from explorer.live.frames.bank import Bank
from explorer.live.frames.parts import Frame
from explorer.live.limits import FEWEST_UNITS
from explorer.live.read_fields import READ_FIELDS, blank, read_options
from explorer.live.reading import DroppedModel, Manifest, Preview, read_data, read_model
from explorer.live.services import Services
from explorer.live.sources import Data
from explorer.pictures import brightness_bytes

_BANK = Bank("preview", most=24, most_rows=8, columns=6)
_ARRIVING = ".arriving"
_OVERRIDES = {"scaling": SCALINGS, "visible": tuple(VISIBLE_UNITS)}


class Uploads:
    """There is one read at a time. A new file or option cancels the one under way."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._arriving: Manifest = []
        self._received = self._expected = 0
        self._upload: tuple[str, Manifest] | None = None  # the data's file, kept for new options
        self._model: tuple[str, str] | None = None  # the file and name of one that is being read
        self._texts: dict[str, str] = {}
        self._errand: Errand[Preview] | Errand[DroppedModel] | None = None
        self._kept: dict[str, set[str]] = {}  # each page's files
        self.overrides: dict[str, str] = {}
        self.preview: Preview | None = None
        self.in_use: Data | None = None  # the last that was trained on
        self.problem = ""

    def handlers(self) -> Handlers:
        return {
            "upload": self._begin,
            "upload.piece": self._receive,
            **{f"read.{name}": partial(self._set_option, name) for name in READ_FIELDS},
            **{f"read.{name}": partial(self._override, name) for name in _OVERRIDES},
        }

    def chosen_data(self) -> Data:
        """The previewed data, with the settings that the drawer shows."""
        if self.preview is None:
            raise UserError("Drop a file first, and wait until it has been read.")
        data = self.preview.data
        units = min(144, max(FEWEST_UNITS, 2 * data.n_features))
        units = min(units, self._services.site.limits.weights // data.n_features)
        return replace(data, settings={**data.settings, **self.overrides, "n_components": units})

    def keep_for(self, page: str, *files: str) -> None:
        """Say which files a page's run needs. Those that nothing needs are removed."""
        self._kept[page] = set(files)
        folder = self._services.folder
        wanted = {"state", *(file for files in self._kept.values() for file in files)}
        wanted |= {each[0] for each in (self._upload, self._model) if each}
        for data in self.in_use, self.preview and self.preview.data:
            wanted |= {data.file(folder).name} if data else set()
        for path in folder.glob("[!.]*") if self._errand is None else ():
            if path.name not in wanted:
                self._services.store.remove_upload(path)

    @property
    def is_busy(self) -> bool:
        return bool(self._model or (self._upload and not (self.preview or self.problem)))

    def work(self, others: Callable[[], list[Data]]) -> Preview | DroppedModel | UserError | None:
        """Gives the outcome when a read ends. A model may go with the upload, or with `others`."""
        try:
            self._errand = self._errand or self._start_reading(others())
            if not self._errand.is_done:
                return None
            errand, self._errand, self._model = self._errand, None, None
            outcome = errand.result()
        except UserError as error:
            self._model, self.problem = None, str(error)
            return error
        if isinstance(outcome, Preview):
            self.preview = outcome
            self.keep_for("")
        return outcome

    def leave(self) -> None:
        """A read starts again when the visitor is back. An upload cannot."""
        self._cancel()
        if self._arriving:
            self._arriving, self.problem = [], "The upload was cut off. Drop the file again."

    def stop(self, message: str) -> None:
        if self.is_busy:
            self._cancel()
            self._model, self.problem = None, message

    def _cancel(self) -> None:
        if self._errand:
            self._errand.cancel()
        self._errand = None

    def _start_reading(self, others: list[Data]) -> Errand[Preview] | Errand[DroppedModel]:
        services, limits = self._services, self._services.site.limits
        bounds = limits.read_seconds, limits.read_bytes
        if self._model:
            file, name = self._model
            candidates = [*([self.preview.data] if self.preview else []), *others]
            opening = partial(
                read_model, services.folder / file, name, candidates, limits.data, services.store
            )
            return services.errands.start(Errand(f"Opening {name}", opening, *bounds))
        file, manifest = self._upload or ("", [])
        options = read_options(self._texts)
        reading = partial(read_data, services.folder / file, manifest, options, limits.data)
        return services.errands.start(Errand("Reading this upload", reading, *bounds))

    def _begin(self, value: object) -> None:
        manifest, limits = _manifest(value), self._services.site.limits
        self._cancel()
        self._arriving, self._model, self.problem = [], None, ""
        if not _is_model(manifest):  # a model goes with the data that was dropped before it
            self._upload, self.preview, self._texts, self.overrides = None, None, {}, {}
            self.keep_for("")
        self._received, self._expected = 0, sum(size for _, size in manifest)
        if self._expected > limits.upload_mb * 10**6:
            self.problem = (
                f"Sorry, {self._expected / 1e6:,.1f} MB is too large: this server takes uploads of "
                f"up to {limits.upload_mb} MB. Use a part of the data, or run rbm-explorer on your "
                "own machine."
            )
        elif self._services.store.workspace_bytes() + self._expected > self._services.store.limit:
            self.problem = "Sorry, this server has no room for more uploads just now. Try later."
        elif not self._expected:
            self.problem = "What was dropped is empty."
        else:
            self._arriving = manifest
            (self._services.folder / _ARRIVING).write_bytes(b"")

    def _receive(self, piece: object) -> None:
        if not (self._arriving and isinstance(piece, bytes)):
            return
        with (path := self._services.folder / _ARRIVING).open("ab") as stream:
            self._received += stream.write(piece[: self._expected - self._received])
        if self._received == self._expected:
            file = path.replace(path.with_name(f"{secrets.token_hex(8)}.upload")).name
            manifest, self._arriving = self._arriving, []
            if _is_model(manifest):
                self._model = file, manifest[0][0]
            else:
                self._upload = file, manifest

    def _set_option(self, name: str, text: object) -> None:
        self._cancel()
        self._texts[name], self.preview, self.problem = str(text)[:1000], None, ""

    def _override(self, name: str, value: object) -> None:
        self.overrides[name] = one_of(name, value, _OVERRIDES[name])

    def frame(self) -> Frame:
        preview = None if self.problem or self._arriving or self._model else self.preview
        settings = {**(self.preview.data.settings if self.preview else {}), **self.overrides}
        frame: Frame = {
            "upload": {"accepts": bool(self._arriving)},
            "understood": parts.html(self._report(preview)),
            "read.fields": parts.visible(self._upload),
            "preview.box": parts.visible(preview),
            "use-upload": {"disabled": not preview},
            **{f"read.{n}": parts.value(self._texts.get(n, blank(n))) for n in READ_FIELDS},
            **{
                f"read.{n}": parts.value(settings.get(n, ways[0])) for n, ways in _OVERRIDES.items()
            },
        }
        if preview:
            rows = preview.sample.examples
            rows = (rows - rows.min()) / ((rows.max() - rows.min()) or 1)
            shown = rows if preview.sample.image_shape else preview.sample.examples
            frame |= _BANK.frame(shown, preview.sample, to_bytes=brightness_bytes)
        return frame

    def _report(self, preview: Preview | None) -> str:
        if self.problem:
            return f'<p role="alert" class="warning">{escape(self.problem)}</p>'
        if self._arriving:
            done, size = self._received, self._expected
            return f'<progress value="{done}" max="{size}"></progress> of {size / 1e6:,.1f} MB'
        if preview is None:
            return "Reading…" * self.is_busy
        rows = (
            f"<tr><th>{name}</th><td>{escape(f)}</td></tr>" for name, f in preview.facts.items()
        )
        return (
            f"<b>{escape(preview.data.name)}</b><table>{''.join(rows)}</table>"
            f"<small>{escape(' '.join(preview.sample.notes))}</small>"
        )


def _manifest(value: object) -> Manifest:
    manifest = []
    for entry in value if isinstance(value, list) else [None]:
        match entry:
            case [str(name), int(size)] if size >= 0:
                manifest.append((name.lstrip("/"), size))
            case _:
                raise UserError("An upload starts with a list of its files' names and sizes.")
    return manifest


def _is_model(manifest: Manifest) -> bool:
    return len(manifest) == 1 and manifest[0][0].lower().endswith(".rbm")
