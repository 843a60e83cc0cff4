"""Which drawer is open, and the two that most pages have: Share and Export."""

from collections.abc import Callable, Collection, Mapping, Sequence

from explorer.errors import UserError
from explorer.live.commands import Handlers, one_of
from explorer.live.frames import parts
from explorer.live.frames.parts import Frame
from explorer.live.screens.components.exports import Exports
from explorer.pictures.picture import Picture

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
        self, exports: Exports, pictures: Callable[[], Mapping[str, Picture]], why_none: str
    ) -> None:
        self._exports, self._pictures, self._why_none = exports, pictures, why_none
        self._plot = ""
        self.asked_format = ""  # it waits until the pictures are those of the step that is named

    def handlers(self) -> Handlers:
        return {"plot": self._choose, "export": self._ask}

    def frame(self, note: str) -> Frame:
        making, pictures = ", ".join(self._exports.waiting), self._pictures()
        options = [(name, each.title) for name, each in pictures.items()]
        return {
            "plot": parts.value(self._chosen_among(pictures), options),
            "export.note": parts.html(f"Making {making}…" if making else note),
        }

    def start(self) -> None:
        file_format, self.asked_format = self.asked_format, ""
        self._exports.draw(self._chosen_picture, file_format)

    def _chosen_picture(self) -> Picture:
        if not (pictures := self._pictures()):
            raise UserError(self._why_none)
        return pictures[self._chosen_among(pictures)]

    def _chosen_among(self, names: Collection[str]) -> str:
        return self._plot if self._plot in names else next(iter(names), "")

    def _choose(self, plot: object) -> None:
        self._plot = one_of("The plot", plot, self._pictures())

    def _ask(self, file_format: object) -> None:
        self.asked_format = one_of("The format", file_format, FORMATS)
