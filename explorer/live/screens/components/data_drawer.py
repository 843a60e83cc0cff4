"""The Your data drawer: an upload's options, and what was understood of it."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from html import escape

from explorer.data.options import OPTIONS, answers_in
from explorer.data.preprocessing import propose
from explorer.errors import UserError
from explorer.live.commands import Handlers, one_of
from explorer.live.frames import parts
from explorer.live.frames.parts import Frame
from explorer.live.frames.wording import for_page
from explorer.live.history.sources import DatasetRef
from explorer.live.history.timeline import Timeline
from explorer.live.limits import FEWEST_UNITS
from explorer.live.screens.components.column_roles import option_texts, page_count, table_html
from explorer.live.screens.components.uploads import Preview, Uploads
from explorer.markup import command_link
from explorer.pictures.bank import Bank, Room
from explorer.pictures.tiles import brightness_bytes
from explorer.runs.defaults import CHOSEN_FROM_DATA
from explorer.runs.families import ANY_SETTINGS

READ_FIELDS = {name: each for name, each in OPTIONS.items() if name not in ("split", "folder")}
_PREVIEW_ROOM = Room(tiles=24, bar_features=8, columns=6)


class DataDrawer:
    def __init__(self, uploads: Uploads, timeline: Timeline | None) -> None:
        """With no `timeline` the page trains no model, and takes the values as they are."""
        self._uploads, self._timeline = uploads, timeline
        self._scaling_fields = CHOSEN_FROM_DATA if timeline else ()
        self._overrides: dict[str, str] = {}
        self._page = 0  # of the table's columns
        self.is_wanted = False  # its button was pressed, perhaps while the file was being read

    def handlers(self) -> Handlers:
        uploads = self._uploads
        return {
            "upload": self._begin,
            "upload.piece": uploads.receive,
            "use-upload": self._want,
            "read.role": self._set_role,
            "read.page": self._turn_page,
            **{f"read.{name}": partial(self._set_option, name) for name in READ_FIELDS},
            **{f"read.{name}": partial(self._override, name) for name in self._scaling_fields},
        }

    def take_wanted(self) -> DatasetRef | None:
        """The data that the visitor has asked to use, once it has been read."""
        if not self.is_wanted or self._uploads.is_reading:
            return None
        self.is_wanted = False
        return self.as_shown(self._uploads.preview.data) if self._uploads.preview else None

    @property
    def goes_on(self) -> bool:
        """Whether the dropped data, as the drawer shows it, is what the run is learning from."""
        preview, timeline = self._uploads.preview, self._timeline
        if not (preview and timeline and preview.data.id == timeline.plan.data.id):
            return False
        recipe = timeline.recipes[0]
        return all(getattr(recipe, name) == each for name, each in self._own_overrides.items())

    def as_shown(self, data: DatasetRef) -> DatasetRef:
        """Return the data with the settings that the drawer shows, and a number of units."""
        sample = self._uploads.preview and self._uploads.preview.sample
        if sample and sample.feature_names and not (sample.image_shape or sample.bin_width):
            # More units would share out each group of columns, and none could be read.
            units = max(4, data.n_features // 2)
        else:
            units = max(FEWEST_UNITS, 2 * data.n_features)
        return replace(data, settings={**self._own_overrides, "n_components": min(units, 144)})

    def frame(self) -> Frame:
        uploads = self._uploads
        preview = None if uploads.arriving or uploads.is_busy else uploads.preview
        texts = {
            n: uploads.texts.get(n, next(iter(each.menu or [""])))
            for n, each in READ_FIELDS.items()
        }
        if uploads.preview:
            chosen = propose(uploads.preview.data.facts, **self._own_overrides)
            if self._timeline and self.goes_on:
                chosen |= vars(self._timeline.recipes[0])
            texts |= {name: chosen[name] for name in self._scaling_fields}
        frame: Frame = {
            "upload": {"accepts": bool(uploads.arriving)},
            "understood": parts.html(self._report(preview)),
            "read.columns": parts.html(table_html(uploads.layout, self._page)),
            "use-upload": parts.visible(uploads.file),
            "read.fields": parts.visible(uploads.file),
            "preview.box": parts.visible(preview),
            **{f"read.{name}": parts.value(text) for name, text in texts.items()},
        }
        if self._timeline:
            frame["use-upload"]["label"] = "Go on with the run" if self.goes_on else "Train on this"
        for name in self._scaling_fields:
            frame[f"read.{name}.box"] = parts.visible(name in self._model_settings)
        if preview:
            rows = preview.sample.examples
            rows = (rows - rows.min()) / ((rows.max() - rows.min()) or 1)
            shown = rows if preview.sample.image_shape else preview.sample.examples
            bank = Bank(shown, preview.sample, _PREVIEW_ROOM, to_bytes=brightness_bytes)
            frame |= parts.picture("preview", bank, has_heading=False)
        return frame

    @property
    def _model_settings(self) -> Collection[str]:
        return self._timeline.recipes[0].settings() if self._timeline else ()

    @property
    def _own_overrides(self) -> dict[str, str]:
        """The visitor's choices of the settings that the page's model has."""
        return {
            name: each for name, each in self._overrides.items() if name in self._model_settings
        }

    def _begin(self, manifest: object) -> None:
        self._uploads.begin(manifest)
        if self._uploads.file is None:
            self._overrides, self._page, self.is_wanted = {}, 0, False

    def _set_option(self, name: str, text: object) -> None:
        self._uploads.set_option(name, text)
        self.is_wanted = False

    def _set_role(self, choice: object) -> None:
        uploads = self._uploads
        for name, text in option_texts(uploads.layout, uploads.texts, choice).items():
            self._set_option(name, text)

    def _turn_page(self, way: object) -> None:
        step = 1 if one_of("The page", way, ("previous", "next")) == "next" else -1
        self._page = (self._page + step) % page_count(self._uploads.layout)

    def _override(self, name: str, value: object) -> None:
        self._overrides[name] = ANY_SETTINGS[name].checked(value)

    def _want(self, _: object) -> None:
        if self._uploads.file is None:
            raise UserError("Drop a file first.")
        if self._uploads.problem:
            raise UserError("The file has not been read. The message under it says what to change.")
        self.is_wanted = True

    def _report(self, preview: Preview | None) -> str:
        uploads = self._uploads
        if uploads.arriving:
            done, size = uploads.received, uploads.arriving.size
            return f'<progress value="{done}" max="{size}"></progress> of {size / 1e6:,.1f} MB'
        problems = "".join(
            f'<p role="alert" class="warning">{escape(for_page(problem))}</p>'
            for problem in filter(None, (uploads.model_problem, uploads.problem))
        )
        problems += "".join(
            command_link(f"{option.label}: {text}", f"read.{option.name}", text)
            for option, value in answers_in(uploads.problem)
            if option.name in READ_FIELDS and (text := option.text(value))
        )
        facts = {**(preview.facts if preview else {}), **uploads.layout.facts}
        if "visible" not in self._model_settings:
            facts.pop("Proposed", None)  # it speaks of visible units
        listing = "".join(f"<li><b>{name}</b> {escape(fact)}</li>" for name, fact in facts.items())
        if preview is None:
            return problems + "Reading…" * uploads.is_busy + (listing and f"<ul>{listing}</ul>")
        return (
            f"{problems}<b>{escape(preview.data.name)}</b><ul>{listing}</ul>"
            f"<small>{escape(for_page(' '.join(preview.sample.notes)))}</small>"
        )
