"""Which drawer is open, and the two that most pages have: Share and Export."""

import itertools
import re
from collections.abc import Callable, Collection, Mapping, Sequence

from explorer.errors import UserError
from explorer.live.commands import Handlers, one_of
from explorer.live.frames import parts
from explorer.live.frames.parts import Frame, Printable
from explorer.live.host import Files
from explorer.live.screens.components.exports import Exports

FORMATS = ("pdf", "svg", "png", "csv")


class ShareDrawer:
    def __init__(self, words: Sequence[str], link: Callable[[Collection[str]], str]) -> None:
        """`link` gives the page's query, with some of `words` hidden."""
        self._words, self._link = words, link
        self.hidden: set[str] = set()

    def handlers(self) -> Handlers:
        return {"hide": self._hide}

    def frame(self) -> Frame:
        chosen = [word for word in self._words if word in self.hidden]
        return {"link": {"query": self._link(chosen)}, "hide": parts.value(chosen)}

    def _hide(self, words: object) -> None:
        chosen = words if isinstance(words, list) else []
        self.hidden = {one_of("hide", word, self._words) for word in chosen}


class ExportDrawer:
    def __init__(
        self, exports: Exports, files: Files, printables: Callable[[], Mapping[str, Printable]]
    ) -> None:
        self._exports, self._files, self._printables = exports, files, printables
        self._plot = ""
        self._picture: Frame = {}  # asks the page to save a plot from its canvas
        self._pictures = itertools.count()
        self.asked_format = ""  # it waits until the pictures are those of the step that is named

    def handlers(self) -> Handlers:
        return {"plot": self._choose, "export": self._ask, "export.unseen": _unseen}

    def frame(self, note: str) -> Frame:
        making = ", ".join(self._exports.waiting)
        options = [(name, each.title) for name, each in self._printables().items()]
        picture, self._picture = self._picture, {}
        return picture | {
            "plot": parts.value(self._chosen, options),
            "export.note": parts.html(f"Making {making}…" if making else note),
        }

    def start(self) -> None:
        file_format, self.asked_format = self.asked_format, ""
        if not self._chosen:
            raise UserError("There is nothing to export yet.")
        title, figure, plots = self._printables()[self._chosen]
        stem = re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")
        name = f"{stem}.{file_format}"
        if file_format == "png" and not self._files.can_print:
            wanted = {"plots": list(plots or [self._chosen]), "file": name}
            self._picture = {"picture": wanted | {"count": next(self._pictures)}}
        else:
            self._exports.draw(name, figure, file_format)

    @property
    def _chosen(self) -> str:
        names = self._printables()
        return self._plot if self._plot in names else next(iter(names), "")

    def _choose(self, plot: object) -> None:
        self._plot = one_of("The plot", plot, self._printables())

    def _ask(self, file_format: object) -> None:
        self.asked_format = one_of("The format", file_format, FORMATS)


def _unseen(_: object) -> None:
    raise UserError("That plot is not on the screen now. Show it, and press PNG again.")
