"""The menus of roles above an upload's first rows. A choice is written into the read options."""

import math
from collections.abc import Mapping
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
from explorer.data.options import OPTIONS
from explorer.errors import UserError
from explorer.markup import command_link

COLUMNS_A_PAGE = 40
_SPIKE_ROLES = ("time", "unit", "trial", "stimulus")
_ROLES = (FEATURE, CATEGORY, LEFT_OUT, ROW_NAMES, *ROLE_OPTIONS)
_WORDS = {"time": "spike time"}


def why_not(column: Column, role: str) -> str:
    """Return why a column cannot have a role, or the empty text if it can."""
    if role == column.role:
        return ""
    if role == ROW_NAMES and column.position:
        return "first column only"
    return "it holds words" if role == FEATURE and column.has_words else ""


def page_count(layout: Layout) -> int:
    return max(1, math.ceil(len(layout.columns) / COLUMNS_A_PAGE))


def table_html(layout: Layout, page: int) -> str:
    """Return the first rows of a page of columns, and of any others that are not features."""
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
    """The fields to change so that a column has a role. `choice` is its position and the role."""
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
    names = [each.name.lower() for each in layout.columns]
    is_clear = names.count(column.name.lower()) == 1 and column.name.lower() != "none"
    return column.name if is_clear and 0 < len(column.name) <= 60 else f"[{column.position}]"
