"""Numbers as people write them in tables."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from explorer.data.errors import NeedsOption

Cell = str | float  # spreadsheets give numbers, text files give text
Row = tuple[int, list[Cell]]  # the row's number in the file, from 1, and its cells

MISSING_LABELS = ("", "nan", "NaN", "<NA>", "NaT")  # "NA" and "None" can be classes
FAILED = re.compile(r"#[A-Z/0]+[!?]|#N/A|Err:\d+")  # a spreadsheet's formula
_MISSING = {"", "na", "n/a", "nan", "#n/a", "<na>", "null", "none", "-", "?"}
_TRUTH = {"true": 1.0, "false": 0.0}
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff\u00ad"))
_CLOCK = re.compile(r"(?:(\d+) days?,? )?(?:(\d+):|(?=\d+:\d\d[.,]))(\d+):(\d\d(?:[.,]\d+)?)")
_SPACES = "[ \u00a0\u202f'’]"


def _number_pattern(mark: str, grouping: str) -> re.Pattern[str]:
    """Return the pattern of a number with this decimal mark and thousands separator."""
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:(?:{grouping}|{_SPACES})[0-9]{{3}})+)"
    return re.compile(rf"[-+−]?(?:{whole}(?:{mark}[0-9]*)?|{mark}[0-9]+)(?:[eE][-+]?[0-9]+)?")


_NUMBER = {".": _number_pattern(r"\.", ","), ",": _number_pattern(",", r"\.")}


def text_of(cell: Cell) -> str:
    """Return a cell as text, with one spelling for all text that looks the same."""
    if not isinstance(cell, str):
        return f"{cell:.15g}" if isinstance(cell, float) else str(cell)
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell.translate(_INVISIBLE))
    return " ".join(cell.split())


def is_blank(cell: Cell) -> bool:
    """Return whether a cell is empty or holds only white space."""
    return isinstance(cell, str) and not cell.strip()


def is_missing(cell: Cell) -> bool:
    """Return whether a cell is blank, NaN, or a word for a missing value such as "n/a"."""
    return cell.strip().lower() in _MISSING if isinstance(cell, str) else cell != cell


@lru_cache(maxsize=1024)  # counts and pixels repeat
def to_number(cell: Cell, mark: str) -> float | None:
    """Return a cell's value with `mark` as the decimal mark, or None if it is not a number.

    The words "true" and "false" count as 1 and 0.
    """
    if not isinstance(cell, str):
        return cell
    if not _NUMBER[mark].fullmatch(text := cell.strip()):
        return _TRUTH.get(text.lower())
    return float(re.sub(rf"[^-+0-9eE{mark}]", "", text.replace("−", "-")).replace(",", "."))


def clock_seconds(cell: Cell) -> float | None:
    """Return the seconds in a time such as 01:02:03.5, 02:03.5 or "1 days 00:00:02".

    Any other cell gives None, including 02:03, which could start with hours or minutes.
    """
    if not (found := _CLOCK.fullmatch(str(cell).strip())):
        return None
    days, hours, minutes, seconds = (float(part.replace(",", ".")) for part in found.groups("0"))
    return ((days * 24 + hours) * 60 + minutes) * 60 + seconds


def any_number(cell: Cell) -> float | None:
    """Return a cell's value with a decimal point, or else a decimal comma, or else None."""
    value = to_number(cell, ".")
    return to_number(cell, ",") if value is None else value


def is_value(cell: Cell) -> bool:
    """Return whether a cell is a number or a clock time."""
    return any_number(cell) is not None or clock_seconds(cell) is not None


def is_text(cell: Cell) -> bool:
    """Return whether a cell is neither a number nor missing. A clock time counts as text."""
    return any_number(cell) is None and not is_missing(cell)


def decimal_mark(name: str, cells: Iterable[tuple[int, Cell]], separator: str | None) -> str | None:
    """Return the decimal mark that the (row number, cell) pairs use, or None if none shows one.

    Raise NeedsOption if the only marks could as well separate thousands.
    """
    unclear: tuple[int, str] | None = None
    has_whole_numbers = False
    for row_number, cell in cells:
        if not isinstance(cell, str):
            continue
        if "." not in cell and "," not in cell:
            has_whole_numbers = True
            continue
        marks = [mark for mark in ".," if to_number(cell, mark) is not None]
        if len(marks) == 1:
            return marks[0]
        if marks:
            unclear = unclear or (row_number, cell.strip())
    if unclear is None:
        return None

    # Every marked cell looks like 1,234 or 1.234. Trust the separator's own convention.
    row_number, text = unclear
    written, usual = "," if "," in text else ".", "," if separator == ";" else "."
    if written == usual or (written == "." and not has_whole_numbers):
        return written
    raise NeedsOption(
        f"{name}, row {row_number}: {text!r} could be a decimal or a number in the thousands. "
        "Set `decimal='.'` or `decimal=','`."
    )


def cell_of(value: object) -> Cell:
    """Return a value from a workbook or a DataFrame as a cell: a float, or else text."""
    if isinstance(value, int | float | np.number | np.bool_):
        return float(value)
    value = value.decode(errors="replace") if isinstance(value, bytes) else value
    return "" if value is None else str(value)


def position_in(column: object) -> int | None:
    """Return the position that a column reference spells, or None if the reference is a name.

    A command or a page gives a position as text.
    """
    return int(str(column)) if re.fullmatch(r"-?[0-9]{1,9}", str(column)) else None
