"""A message to a browser, as bytes: JSON with its pictures and files after it, all compressed."""

import json
import struct
import zlib
from typing import Any

from explorer.live.frames.parts import Picture


def pack(message: object) -> bytes:
    contents: list[bytes] = []
    size = 0

    def set_aside(value: object) -> dict[str, object]:
        nonlocal size
        if not isinstance(value, Picture | bytes):
            raise TypeError(f"A frame cannot hold a {type(value).__name__}.")
        contents.append(content := value if isinstance(value, bytes) else value.content)
        size += len(content)
        span: dict[str, object] = {"bytes": [size - len(content), size]}
        return span if isinstance(value, bytes) else span | {"shape": value.shape}

    header = json.dumps(message, default=set_aside, separators=(",", ":"), allow_nan=False).encode()
    return zlib.compress(b"".join([struct.pack("<I", len(header)), header, *contents]), 1)


def unpack(packed: bytes) -> Any:
    """What `static/packing.js` does in a browser."""
    content = zlib.decompress(packed)
    start = 4 + struct.unpack_from("<I", content)[0]

    def restored(entry: dict[str, Any]) -> object:
        if "bytes" not in entry:
            return entry
        own = content[start + entry["bytes"][0] : start + entry["bytes"][1]]
        return Picture(tuple(entry["shape"]), own) if "shape" in entry else own

    return json.loads(content[4:start], object_hook=restored)
