"""What passes between a browser and its workspace: commands one way, and frames the other."""

import json
import struct
import zlib
from collections.abc import Callable, Collection
from typing import Any, NamedTuple, Self

from explorer.errors import UserError
from explorer.live.frames.parts import Bitmap

NEXT_FRAME = "next"  # the one command that is the connection's, and not the workspace's
MOST_BYTES = 8_000_000  # of one message: enough for the names of an upload's 100,000 files
MOST_STATE_BYTES = 500_000
MOST_ITEMS, MOST_DEPTH = 300_001, 2
Handlers = dict[str, Callable[[object], object]]
FAR = 10**6  # beyond any picture


class Command(NamedTuple):
    """One instruction from a browser to its workspace.

    `name` is that of the control that sends it, such as "mu", "pause" or "seek".
    """

    name: str
    value: object = None
    number: int = 0  # counts a browser's commands, so that a frame can say which it has heard

    @classmethod
    def parsed(cls, message: bytes) -> Self:
        """Return the command in a browser's message, or raise a UserError if it is malformed.

        All that a browser sends comes through here. A message is a line of JSON. Any bytes after
        that line become the command's value.
        """
        line, _, content = message.partition(b"\n")
        try:
            if len(message) <= MOST_BYTES and line.count(b",") <= MOST_ITEMS:
                match json.loads(line):
                    case [str(name), value, int(number)] if _is_shallow(value, MOST_DEPTH):
                        return cls(name[:100], content or value, number)
        except (ValueError, RecursionError):
            pass
        raise UserError("The page sent something that is not a command. Reload it.")


def _is_shallow(value: object, depth: int) -> bool:
    """Return whether lists and dicts are nested at most `depth` deep in the value."""
    if not isinstance(value, list | dict):
        return True
    items = value.values() if isinstance(value, dict) else value
    return depth > 0 and all(_is_shallow(item, depth - 1) for item in items)


class Arrival(NamedTuple):
    """What a browser says when it opens a page: which page, how, and the tab's saved state.

    An arrival is the value of a connection's first command.
    """

    page: str
    query: str = ""
    how: str = "navigate"  # or "reload", which a new connection is too, or "back_forward"
    state: str = ""  # the tab's own copy of its workspace's state, as JSON
    workspace: str = ""  # the id that it had before
    is_copy: bool = False  # the tab is a duplicate

    @classmethod
    def of(cls, hello: object) -> Self:
        """Return the arrival in a browser's first message, with over-long texts cut short.

        Raises a UserError if the message is not a dict.
        """
        if not isinstance(hello, dict):
            raise UserError("The page did not say which page it is. Reload it.")
        longest = {"page": 20, "query": 10_000, "how": 20, "state": MOST_STATE_BYTES}
        page, query, how, state = (str(hello.get(n, ""))[:most] for n, most in longest.items())
        workspace = str(hello.get("workspace", ""))[:100]
        return cls(page, query, how or "navigate", state, workspace, bool(hello.get("is_copy")))


def pack(message: object) -> bytes:
    """Return a message as bytes for a browser: JSON, then its bitmaps and files, all compressed."""
    contents: list[bytes] = []
    size = 0

    def set_aside(value: object) -> dict[str, object]:
        """Put a bitmap or bytes after the JSON, and return an entry that says where it lies."""
        nonlocal size
        if not isinstance(value, Bitmap | bytes):
            raise TypeError(f"A frame cannot hold a {type(value).__name__}.")
        contents.append(content := value if isinstance(value, bytes) else value.content)
        size += len(content)
        span: dict[str, object] = {"bytes": [size - len(content), size]}
        return span if isinstance(value, bytes) else span | {"shape": value.shape}

    header = json.dumps(message, default=set_aside, separators=(",", ":"), allow_nan=False).encode()
    return zlib.compress(b"".join([struct.pack("<I", len(header)), header, *contents]), 1)


def unpack(packed: bytes) -> Any:
    """Return the message that `pack` was given, as `static/page/packing.js` does in a browser."""
    content = zlib.decompress(packed)
    start = 4 + struct.unpack_from("<I", content)[0]

    def restored(entry: dict[str, Any]) -> object:
        """Return the bytes or bitmap that an entry points to, or any other entry unchanged."""
        if "bytes" not in entry:
            return entry
        own = content[start + entry["bytes"][0] : start + entry["bytes"][1]]
        return Bitmap(tuple(entry["shape"]), own) if "shape" in entry else own

    return json.loads(content[4:start], object_hook=restored)


def whole_number(what: str, value: object, least: int, most: int) -> int:
    """Return `value` if it is an int from `least` to `most`, or raise a UserError about `what`."""
    if isinstance(value, bool) or not isinstance(value, int) or not least <= value <= most:
        raise UserError(
            f"{what} must be a whole number from {least:,} to {most:,}, not {value!r:.40}."
        )
    return value


def one_of(what: str, value: object, choices: Collection[str]) -> str:
    """Return `value` if it is among `choices`, or raise a UserError about `what`."""
    if not isinstance(value, str) or value not in choices:
        raise UserError(f"{what} must be one of {', '.join(choices)}, not {value!r:.40}.")
    return value


def point(value: object) -> tuple[float, float]:
    """Return a browser's value as a point (x, y) on a picture, or raise a UserError.

    x runs to the right, and y runs down.
    """
    match value:
        case [int(x) | float(x), int(y) | float(y)] if abs(x) < FAR and abs(y) < FAR:
            return float(x), float(y)
    raise UserError(f"A point is two numbers, not {value!r:.40}.")


def path(value: object, most: int = 100) -> list[tuple[float, float]]:
    """Return a browser's stroke as a list of at most about `most` points, or raise a UserError."""
    if not isinstance(value, list) or not value:
        raise UserError("A stroke is a list of points.")
    return [point(each) for each in (*value[:: 1 + len(value) // most], value[-1])]
