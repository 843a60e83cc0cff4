"""The menus of roles above an upload's first rows. A choice is written into the read options."""

from collections.abc import Mapping
from html import escape

from explorer.data.layout import FEATURE, LEFT_OUT, ROLE_OPTIONS, ROW_NAMES, Column, Layout
from explorer.data.options import OPTIONS
from explorer.errors import UserError

_SPIKE_ROLES = ("time", "unit", "trial", "stimulus")
_WORDS = {"time": "spike time"}


def roles_for(column: Column) -> tuple[str, ...]:
    may_name_rows = column.position == 0 or column.role == ROW_NAMES
    return FEATURE, LEFT_OUT, *[ROW_NAMES] * may_name_rows, *ROLE_OPTIONS


def table_html(layout: Layout) -> str:
    def menu(column: Column) -> str:
        options = "".join(
            f'<option value="{role}"{" selected" * (role == column.role)}>'
            f"{_WORDS.get(role, role)}</option>"
            for role in roles_for(column)
        )
        about = f'name="{column.position}" aria-label="Role of {escape(column.name[:60])}"'
        return f"<role-menu><select {about}>{options}</select></role-menu>"

    columns = []
    for column in layout.columns:
        kind = "aside" if column.role in (LEFT_OUT, ROW_NAMES) else "used"
        name = f"<b>{escape(column.name[:30])}</b> <small>[{column.position}]</small>"
        cells = [name, *map(escape, column.cells)]
        columns.append(
            [f"<td>{menu(column)}</td>", *(f'<td class="{kind}">{c}</td>' for c in cells)]
        )
    rows = "".join(f"<tr>{''.join(row)}</tr>" for row in zip(*columns, strict=True))
    part = f"<small>{len(columns)} of its {layout.width:,} columns are shown.</small>"
    return rows and f"<div><table>{rows}</table></div>{part * (len(columns) < layout.width)}"


def option_texts(layout: Layout, texts: Mapping[str, str], choice: object) -> dict[str, str]:
    """The fields to change so that a column has a role. `choice` is its position and the role."""
    chosen = (
        (column, role)
        for column in layout.columns
        for role in roles_for(column)
        if choice == [column.position, role]
    )
    column, role = next(chosen, (None, ""))
    if column is None:
        raise UserError("Choose a role for one of the columns that are shown.")

    def others(*roles: str) -> list[str]:
        return [_name(layout, c) for c in layout.columns if c.role in roles and c is not column]

    name, own = _name(layout, column), (column.name.lower(), f"column {column.position + 1}")
    ignored = OPTIONS["ignore"].parsed(texts.get("ignore", ""))
    kept = [each for each in ignored if each.lower() not in own]
    is_of_spikes = any(each.role == "time" for each in layout.columns)
    if not is_of_spikes:  # or a number is a unit's id
        kept = [each for each in kept if each != str(column.position)]
    values: dict[str, object] = {"ignore": kept + [name] * (role == LEFT_OUT)}

    if column.role in ROLE_OPTIONS:  # say that there is none, or the reader would find it again
        is_gone = role in (FEATURE, ROW_NAMES) or column.role in ("unit", "trial")
        values[column.role] = False if is_gone and OPTIONS[column.role].off else None
    if column.role == "unit" and others("unit"):
        values["unit"] = others("unit")
    if role in _SPIKE_ROLES:
        values |= {each: None for each in ("bin_width", "time") if texts.get(each) == "none"}
        values |= {"bin_width": None} if role in ("trial", "stimulus") else {}
    elif is_of_spikes and role != LEFT_OUT:  # only a table of examples has such a role
        values |= {**dict.fromkeys(_SPIKE_ROLES), "time": False}

    if role in ROLE_OPTIONS:
        values[role] = [*others("unit"), name] if role == "unit" else name
    elif role == ROW_NAMES:
        values["index"] = True
    elif role == FEATURE and column.role in (ROW_NAMES, LEFT_OUT) and len(kept) == len(ignored):
        aside = [] if is_of_spikes else others(ROW_NAMES, LEFT_OUT)  # these stay out
        values |= {"index": False, "ignore": list(dict.fromkeys(kept + aside))}
    return {option: OPTIONS[option].text(value) for option, value in values.items()}


def _name(layout: Layout, column: Column) -> str:
    names = [each.name.lower() for each in layout.columns]
    is_clear = names.count(column.name.lower()) == 1 and column.name.lower() != "none"
    return column.name if is_clear and len(column.name) <= 60 else f"column {column.position + 1}"
