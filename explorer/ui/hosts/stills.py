"""The still picture that a saved notebook keeps of a view. The live view hides it."""

import base64
import io
import threading
import time
import uuid
from functools import partial
from html import escape

from IPython.display import DisplayHandle
from PIL import Image

from explorer.live.screens.explore import ExploreScreen
from explorer.live.serving.session import NotebookSession
from explorer.pictures.picture import Panels, Picture
from explorer.ui.hosts.cells import CELLS

CHECK_INTERVAL, MOVING_INTERVAL = 1.0, 15.0  # in seconds. Drawing one takes about half a second.
DPI, COLOURS = 72, 128  # which keep a notebook small
_WHOLE_VIEW = ("filters", "raster"), ("lifetime", "population")
# Without its kernel, the widget above the picture would say "Loading widget..." for ever.
_HIDE_DEAD_WIDGET = """<style>
.jp-OutputArea-child:has(~ * .rbm-still) .jp-OutputArea-output:not(:has(*)) { display: none; }
</style>"""


class _Still:
    """An output of its own, which is redrawn when the run stops and now and then while it moves."""

    def __init__(self, session: NotebookSession, part: str | None) -> None:
        """`part` names one plot. Without it, the picture is of the whole view."""
        self.name = f"rbm-still-{uuid.uuid4().hex}"  # the class of its HTML
        self._session, self._part = session, part
        self._handle, self._stopped = DisplayHandle(), threading.Event()
        self._drawn: object = None
        self._drawing = threading.Lock()

    def show(self) -> None:
        """Add it to the output of the cell that is running."""
        self._handle.display(self._bundle(), raw=True)
        threading.Thread(target=self._follow, name="rbm-still", daemon=True).start()

    def refresh(self) -> None:
        with self._drawing:
            if not self._stopped.is_set() and self._drawn != self._session.read(_moment):
                self._handle.update(self._bundle(), raw=True)

    def stop(self) -> None:
        self._stopped.set()

    def _follow(self) -> None:
        before, drawn_at = self._drawn, time.monotonic() - MOVING_INTERVAL / 2
        while not (self._session.closed.wait(CHECK_INTERVAL) or self._stopped.is_set()):
            now = self._session.read(_moment)
            if now == before or time.monotonic() - drawn_at > MOVING_INTERVAL:
                self.refresh()
                drawn_at = time.monotonic()
            before = now

    def _bundle(self) -> dict[str, str]:
        from explorer.figures.drawing import figure_bytes
        from explorer.figures.rendering import figure_of

        self._drawn, picture = self._session.read(self._picture)
        drawn = Image.open(io.BytesIO(figure_bytes(figure_of(picture), "png", DPI)))
        drawn.convert("RGB").quantize(COLOURS, Image.Quantize.MAXCOVERAGE).save(
            small := io.BytesIO(), "png"
        )
        png = base64.b64encode(small.getvalue()).decode()
        image = f'<img src="data:image/png;base64,{png}" alt="{escape(picture.context)}">'
        note = "<p>This is a still picture. Run its cell for the live view.</p>"
        html = f'<div class="rbm-still {self.name}">{_HIDE_DEAD_WIDGET}{image}{note}</div>'
        return {"text/html": html, "image/png": png, "text/plain": picture.context}

    def _picture(self, screen: ExploreScreen) -> tuple[object, Picture]:
        if self._part:
            return _moment(screen), screen.printed(self._part)
        rows = tuple(tuple(map(screen.printed, names)) for names in _WHOLE_VIEW)
        title = "RBM explorer" if screen.timeline.step else "RBM explorer, before any training"
        return _moment(screen), Panels(rows, title=title, context=rows[0][0].context)


class Stills:
    """The still pictures of one run. A cell has one for each thing that it shows."""

    def __init__(self, session: NotebookSession) -> None:
        self._session = session
        self._shown: list[_Still] = []
        self._waiting: dict[str | None, _Still] = {}

    def add(self, part: str | None) -> str:
        """Have the running cell end with a picture of a plot or the whole view. Return its name."""
        if not CELLS.is_running():
            return "no-still"
        if part not in self._waiting:
            self._waiting[part] = still = _Still(self._session, part)
            CELLS.afterwards(partial(self._show, part))
            CELLS.on_rerun(still.stop)
        return self._waiting[part].name

    def refresh(self) -> None:
        """Have the running cell end by redrawing those that are out of date."""
        for still in self._shown:
            CELLS.afterwards(still.refresh)

    def _show(self, part: str | None) -> None:
        self._shown.append(still := self._waiting.pop(part))
        still.show()


def _moment(screen: ExploreScreen) -> object:
    """Return what changes whenever the picture should."""
    return screen.timeline.step, screen.recipe, screen.choices.inspection
