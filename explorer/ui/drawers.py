"""The Share and Export drawers that every page has."""

import asyncio
import io
import re
import threading
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import panel as pn

from explorer.ui.controls import select
from explorer.ui.style import label, row

if TYPE_CHECKING:
    from explorer.ui.page import Page

FORMATS = ("pdf", "svg", "png", "csv")
_DRAWING = threading.Lock()  # Matplotlib is not thread-safe

# navigator.clipboard is missing on plain http, which is what a classroom has.
_COPY = """
const area = Object.assign(document.createElement("textarea"), {value: box.value})
document.body.append(area)
area.select()
document.execCommand("copy")
area.remove()
"""


def copyable(name: str, value: str, rows: int) -> tuple[Any, Any]:
    """A box of text, and a button that copies it."""
    css = "textarea.bk-input { font-family: monospace; }"
    box = pn.widgets.TextAreaInput(
        value=value,
        rows=rows,
        max_length=10**6,
        sizing_mode="stretch_width",
        margin=(4, 0),
        stylesheets=[css],
    )
    copy = pn.widgets.Button(label=name, color="primary", margin=0, align="center")
    copy.js_on_click(args={"box": box}, code=_COPY)
    return box, copy


def download(page: "Page", name: str, filename: str, make: Callable[[], bytes]) -> Any:
    async def content() -> io.BytesIO:
        try:
            return io.BytesIO(await asyncio.to_thread(make))
        except ValueError as error:
            page.host.call_soon(partial(page.tell, str(error)))
            raise

    return pn.widgets.FileDownload(
        label=name, filename=filename, callback=content, margin=0, align="end"
    )


def share_drawer(page: "Page") -> list[Any]:
    box, copy = copyable("Copy link", "", rows=2)
    names = [*page.hideable, "prompts"]
    hide = pn.widgets.CheckBoxGroup(
        options=names, value=[n for n in names if n in page.hidden], inline=True, align="center"
    )

    def refresh(*_: Any) -> None:
        box.value = f"{page.base_url}?{page.link(hide.value)}"

    refresh()
    hide.param.watch(refresh, "value")
    page.on_link = refresh
    note = (
        "The link holds the settings and the seed. "
        "It does not hold uploaded data or trained weights."
    )
    return [
        row(copy, box),
        row(label("Hide in the link:", sizing_mode=None), hide, flex_wrap="wrap"),
        label(f"<small>{note}</small>"),
    ]


def export_drawer(page: "Page") -> list[Any]:
    plates = page.plates()
    plot = select("Plot", list(plates), width=None, sizing_mode=None, margin=0)

    def make(file_format: str) -> bytes:
        with _DRAWING:
            return plates[plot.value]().to_bytes(file_format)

    buttons = [download(page, each.upper(), "plot", partial(make, each)) for each in FORMATS]

    def name_files(*_: Any) -> None:
        stem = re.sub(r"[^a-z0-9]+", "-", plot.value.lower()).strip("-")
        for each, file_format in zip(buttons, FORMATS, strict=True):
            each.param.update(filename=f"{stem}.{file_format}", label=file_format.upper())

    name_files()
    plot.param.watch(name_files, "value")
    return [row(plot, *buttons, flex_wrap="wrap")]
