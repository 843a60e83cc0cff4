"""The Your data drawer: an upload's options, its columns' roles, and what was understood."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from html import escape

from explorer.data.layout import (
    CATEGORY,
    FEATURE,
    LEFT_OUT,
    ROLE_OPTIONS,
    ROW_NAMES,
    Column,
    Layout,
)
from explorer.data.options import OPTIONS, answers_in
from explorer.data.preprocessing import propose
from explorer.errors import UserError
from explorer.live.frames import parts
from explorer.live.frames.parts import Frame
from explorer.live.frames.wording import for_page
from explorer.live.history.timeline import Timeline
from explorer.live.limits import FEWEST_UNITS
from explorer.live.protocol import Handlers, one_of
from explorer.live.references import DatasetRef, Preview
from explorer.live.screens.components.uploads import Uploads
from explorer.markup import command_link
from explorer.pictures.bank import Bank, Room
from explorer.pictures.tiles import brightness_bytes
from explorer.runs.defaults import CHOSEN_FROM_DATA
from explorer.runs.families import ANY_SETTINGS

COLUMNS_A_PAGE = 40
_SPIKE_ROLES = ("time", "unit", "trial", "stimulus")
_ROLES = (FEATURE, CATEGORY, LEFT_OUT, ROW_NAMES, *ROLE_OPTIONS)
_WORDS = {"time": "spike time"}
READ_FIELDS = {name: each for name, each in OPTIONS.items() if name not in ("split", "folder")}
_PREVIEW_ROOM = Room(tiles=24, bar_features=8, columns=6)


def why_not(column: Column, role: str) -> str:
    """Return why a column cannot have a role, or the empty text if it can."""
    if role == column.role:
        return ""
    if role == ROW_NAMES and column.position:
        return "first column only"
    return "it holds words" if role == FEATURE and column.has_words else ""


def page_count(layout: Layout) -> int:
    """Return how many pages it takes to show all of a table's columns."""
    return max(1, math.ceil(len(layout.columns) / COLUMNS_A_PAGE))


def table_html(layout: Layout, page: int) -> str:
    """Return an HTML table of the first rows of one page of columns, with their role menus.

    Columns from other pages are shown too, if they are not features.
    """
    first = page % page_count(layout) * COLUMNS_A_PAGE
    paged = layout.columns[first : first + COLUMNS_A_PAGE]
    special = [each for each in layout.columns if each.role != FEATURE][:COLUMNS_A_PAGE]
    columns = [_cells(column) for column in sorted({*paged, *special})]
    rows = "".join(f"<tr>{''.join(row)}</tr>" for row in zip(*columns, strict=True))
    html = rows and f"<div><table>{rows}</table></div>"
    if len(paged) < layout.width:
        span = f"[{paged[0].position}] to [{paged[-1].position}]"
        links = (command_link(way.title(), "read.page", way) for way in ("previous", "next"))
        html += f"<small>Columns {span}, of {layout.width:,}.</small> {' '.join(links)}"
    return html


def _cells(column: Column) -> list[str]:
    """Return a column's menu, its name and its first values, as the cells of an HTML table."""
    options = []
    for role in _ROLES:
        word, reason = _WORDS.get(role, role), why_not(column, role)
        state = " selected" if role == column.role else " disabled" * bool(reason)
        options.append(f'<option value="{role}"{state}>{word}{reason and f" ({reason})"}</option>')
    name = escape(column.name[:60]) or f"column [{column.position}]"
    menu = (
        f'<select name="{column.position}" aria-label="Role of {name}">{"".join(options)}</select>'
    )
    kind = "aside" if column.role in (LEFT_OUT, ROW_NAMES) else "used"
    heading = f"<b>{escape(column.name[:30])}</b> <small>[{column.position}]</small>"
    cells = (f'<td class="{kind}">{cell}</td>' for cell in (heading, *map(escape, column.cells)))
    return [f"<td><role-menu>{menu}</role-menu></td>", *cells]


def option_texts(layout: Layout, texts: Mapping[str, str], choice: object) -> dict[str, str]:
    """Return the new texts of the reading options that give a column a chosen role.

    `choice` is the column's position and the role, and `texts` holds the options' present texts. It
    raises a UserError if there is no such column, or the column cannot have that role.
    """
    chosen = (
        (column, role)
        for column in layout.columns
        for role in _ROLES
        if choice == [column.position, role] and not why_not(column, role)
    )
    column, role = next(chosen, (None, ""))
    if column is None:
        raise UserError("Choose a role for one of the columns that are shown.")

    def others(*roles: str) -> list[str]:
        """Return the names of the other columns that have one of `roles`."""
        return [_name(layout, c) for c in layout.columns if c.role in roles and c is not column]

    name, own = _name(layout, column), (column.name.lower(), f"[{column.position}]")
    ignored = OPTIONS["ignore"].parsed(texts.get("ignore", ""))
    kept = [each for each in ignored if each.lower() not in own]
    is_of_spikes = any(each.role == "time" for each in layout.columns)
    if not is_of_spikes:  # or a number is a unit's id
        kept = [each for each in kept if each != str(column.position)]
    values: dict[str, object] = {"ignore": kept + [name] * (role == LEFT_OUT)}
    categories = OPTIONS["categories"].parsed(texts.get("categories", ""))
    categories = [each for each in categories if each.lower() not in (*own, str(column.position))]
    values["categories"] = categories + [name] * (role == CATEGORY)

    if column.role in ROLE_OPTIONS:  # say that there is none, or the reader would find it again
        is_gone = role in (FEATURE, CATEGORY, ROW_NAMES) or column.role in ("unit", "trial")
        values[column.role] = False if is_gone and OPTIONS[column.role].off else None
    if column.role == "unit" and others("unit"):
        values["unit"] = others("unit")
    if role in _SPIKE_ROLES:
        values |= {each: None for each in ("bin_width", "time") if texts.get(each) == "none"}
        values |= {"bin_width": None} if role == "trial" else {}
    elif is_of_spikes and role != LEFT_OUT:  # only a table of examples has such a role
        values |= {**dict.fromkeys(_SPIKE_ROLES), "time": False}

    if role in ROLE_OPTIONS:
        # In the table's own order, so that channel 2's unit 1 is "2-1" whichever is chosen first.
        units = [_name(layout, c) for c in layout.columns if c.role == "unit" or c is column]
        values[role] = units if role == "unit" else name
    elif role == ROW_NAMES:
        values["index"] = True
    elif role == FEATURE and column.role in (ROW_NAMES, LEFT_OUT) and len(kept) == len(ignored):
        aside = [] if is_of_spikes else others(ROW_NAMES, LEFT_OUT)  # these stay out
        values |= {"index": False, "ignore": list(dict.fromkeys(kept + aside))}
    return {option: OPTIONS[option].text(value) for option, value in values.items()}


def _name(layout: Layout, column: Column) -> str:
    """Return how an option should name a column: by its name if that is clear, or as "[3]"."""
    names = [each.name.lower() for each in layout.columns]
    is_clear = names.count(column.name.lower()) == 1 and column.name.lower() != "none"
    return column.name if is_clear and 0 < len(column.name) <= 60 else f"[{column.position}]"


class DataDrawer:
    """The drawer in which a visitor drops a file, corrects how it is read, and puts it to use."""

    def __init__(self, uploads: Uploads, timeline: Timeline | None) -> None:
        """Set up the drawer for a page's uploads and its timeline.

        With no `timeline` the page trains no model, and takes the values as they are.
        """
        self._uploads, self._timeline = uploads, timeline
        self._scaling_fields = CHOSEN_FROM_DATA if timeline else ()
        self._overrides: dict[str, str] = {}
        self._page = 0  # of the table's columns
        self.is_wanted = False  # its button was pressed, perhaps while the file was being read

    def handlers(self) -> Handlers:
        """Return the handlers of the drawer's commands, by command name."""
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
        """Return the data that the visitor has asked to use, and clear that request.

        It returns None if there is no request, if the file is still being read, or if the read
        failed.
        """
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
        """Return the parts for the drawer's fields, its table of columns, report and preview."""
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
        """The names of the settings that the page's model has. It is empty if there is no model."""
        return self._timeline.recipes[0].settings() if self._timeline else ()

    @property
    def _own_overrides(self) -> dict[str, str]:
        """The visitor's choices of the settings that the page's model has."""
        return {
            name: each for name, each in self._overrides.items() if name in self._model_settings
        }

    def _begin(self, manifest: object) -> None:
        """Start an upload of the files in `manifest`, and reset the drawer for new data."""
        self._uploads.begin(manifest)
        if self._uploads.file is None:
            self._overrides, self._page, self.is_wanted = {}, 0, False

    def _set_option(self, name: str, text: object) -> None:
        """Change one reading option, and withdraw any request to use the data."""
        self._uploads.set_option(name, text)
        self.is_wanted = False

    def _set_role(self, choice: object) -> None:
        """Give a column a role, by changing the reading options. `choice` is [position, role]."""
        uploads = self._uploads
        for name, text in option_texts(uploads.layout, uploads.texts, choice).items():
            self._set_option(name, text)

    def _turn_page(self, way: object) -> None:
        """Show the "previous" or "next" page of the table's columns."""
        step = 1 if one_of("The page", way, ("previous", "next")) == "next" else -1
        self._page = (self._page + step) % page_count(self._uploads.layout)

    def _override(self, name: str, value: object) -> None:
        """Record the visitor's own value for a setting that is otherwise chosen from the data."""
        self._overrides[name] = ANY_SETTINGS[name].checked(value)

    def _want(self, _: object) -> None:
        """Ask for the dropped data to be used once it has been read.

        It raises a UserError if no file has been dropped, or the file could not be read.
        """
        if self._uploads.file is None:
            raise UserError("Drop a file first.")
        if self._uploads.problem:
            raise UserError("The file has not been read. The message under it says what to change.")
        self.is_wanted = True

    def _report(self, preview: Preview | None) -> str:
        """Return HTML with the upload's progress, or with its problems and what was understood."""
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
