"""`view.plots`: each plot of a run as a Panel component, whose Bokeh models Python fills."""

import json
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from bokeh.document import Document
from bokeh.events import PointEvent
from bokeh.model import Model
from bokeh.models import Column, CustomJS, Div, Range1d
from panel.io.notebook import push
from panel.reactive import Reactive
from pyviz_comms import Comm

from explorer.live.connection import IN_FLIGHT
from explorer.live.frames.parts import Bitmap, Frame
from explorer.live.frames.run_plots import RUN_PLOTS, TAPPED
from explorer.live.protocol import NEXT_FRAME, unpack
from explorer.live.serving.session import NotebookSession
from explorer.pictures.histogram import Histogram
from explorer.pictures.picture import Picture
from explorer.ui.hosts.following import Follower, documents_thread
from explorer.ui.hosts.stills import Stills
from explorer.ui.hosts.widget import PageWidget
from explorer.ui.style import lone_card, text
from explorer.ui.views.plot import CLICKS, Canvas

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

# The names that users see, for those of the parts. On a page, "unit" is a control.
PLOT_NAMES = {"unit" if name == "detail" else name: name for name in RUN_PLOTS}
USUAL_SIZE = {"width": 400, "height": 320}
# A hidden tab paints nothing, so it asks for nothing, and its run waits.
_ASK = "requestAnimationFrame(() => { asked.tags = [shown.tags[0] + 1] })"
_HIDE_STILL = """if (cb_obj.tags[0] == 1) {
  const rule = `${still}, .jp-OutputArea-child:has(${still}) { display: none !important }`
  document.head.append(Object.assign(document.createElement("style"), { textContent: rule }))
}"""


class LiveRun(NamedTuple):
    """What a plot needs of its `Explorer`. It keeps that alive, and so the run too."""

    session: NotebookSession
    follower: Follower
    stills: Stills
    widget: Callable[[str], PageWidget]


class LivePlot(Reactive):
    """One plot of a run, which follows the run wherever it is shown.

    It takes Panel's layout parameters, such as `width`, `height` and `sizing_mode`.
    """

    _rename: ClassVar = {"loading": None, "name": None}

    def __init__(self, name: str, run: LiveRun) -> None:
        super().__init__(name=name, margin=5, **USUAL_SIZE)
        self._part, self._run = PLOT_NAMES[name], run
        self._feeds: dict[str, _Feed] = {}

    def figure(self) -> "Figure":
        """Return the plot as a Matplotlib figure, at the step that is shown."""
        from explorer.figures.rendering import figure_of

        return figure_of(self._picture())

    def table(self) -> "pd.DataFrame":
        """Return the plot's numbers at that step. A histogram's have the column `ratio`."""
        from explorer.figures.drawing import data_frame

        picture = self._picture()
        if isinstance(picture, Histogram):
            return data_frame(picture.own_table())
        return data_frame(picture.table())

    def _picture(self) -> Picture:
        return self._run.session.read(lambda screen: screen.printed(self._part))

    def _get_model(
        self,
        doc: Document,
        root: Model | None = None,
        parent: Model | None = None,
        comm: Comm | None = None,
    ) -> Model:
        canvas = Canvas(self._part, RUN_PLOTS[self._part].design)
        card = lone_card(text("", name=f"{self._part}.title"), canvas.plot)
        # A template replaces the style sheets of a component's model, so that is not the card.
        holder = Column(card, **self._get_properties(doc))
        ref = (root or holder).ref["id"]
        self._models[ref] = holder, parent
        self._feeds[ref] = _Feed(self._part, card, doc, comm, self._run)
        return holder

    def _cleanup(self, root: Model | None = None) -> None:
        if root and (feed := self._feeds.pop(root.ref["id"], None)):
            feed.stop()
        super()._cleanup(root)

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> Any:
        """Show it alone as an ipywidget, which needs no `pn.extension()`."""
        return self._run.widget(self.name)._repr_mimebundle_()


class _Feed:
    """Fills one copy of a plot with frames, no faster than its browser paints them."""

    def __init__(
        self, part: str, card: Model, doc: Document, comm: Comm | None, run: LiveRun
    ) -> None:
        self._part, self._doc, self._comm = part, doc, comm
        self._session, self._follower = run.session, run.follower
        self._models = {model.name: model for model in card.references() if model.name}
        self._connection: int | None = None

        # Two unseen models count, in their tags, the frames shown and those asked for.
        plot = self._models[part]
        self._shown, asked = Range1d(tags=[0], name=f"{part}:shown"), Range1d(tags=[0])
        ask = CustomJS(args={"shown": self._shown, "asked": asked}, code=_ASK)
        plot.js_on_change("inner_width", ask)  # which is first known when it has been laid out
        self._shown.js_on_change("tags", ask)
        asked.on_change("tags", self._on_ask)
        if comm:
            hide = CustomJS(args={"still": f".{run.stills.add(None)}"}, code=_HIDE_STILL)
            self._shown.js_on_change("tags", hide)
        for kind in CLICKS if part in TAPPED else ():
            plot.on_event(kind, self._on_click)
            plot.styles = {**plot.styles, "cursor": "pointer"}
        self._fill(run.session.read(lambda screen: screen.plots([part])))

    def stop(self) -> None:
        if self._connection is not None:
            self._session.detach(self._connection)
        self._connection = None

    def _on_ask(self, attr: str, old: list[int], new: list[int]) -> None:
        if self._connection is None:
            later = documents_thread(self._doc)
            if self._comm:
                self._follower.later = later
            self._connection = self._session.attach(
                lambda packed: later(partial(self._show, packed)), [self._part]
            )
        for _ in range(min(new[0] - old[0], IN_FLIGHT)):  # a notebook may merge two changes
            self._send(NEXT_FRAME)

    def _on_click(self, click: PointEvent) -> None:
        if click.x is not None and click.y is not None:
            self._send(self._part, [click.x, -click.y])

    def _send(self, command: str, value: object = None) -> None:
        if self._connection is not None:
            self._session.post(self._connection, json.dumps([command, value, 0]).encode())

    def _show(self, packed: bytes) -> None:
        if self._connection is None:
            return
        self._fill(unpack(packed)["parts"])
        self._shown.tags = [self._shown.tags[0] + 1]
        if self._comm:
            push(self._doc, self._comm)

    def _fill(self, frame: Frame) -> None:
        """Do what `static/page/models.js` does in our own pages."""
        for name, part in frame.items():
            model, properties = self._models[name], dict[str, Any](part)
            if isinstance(model, Div):
                properties = {"text": part["html"]}
            elif "image" in (data := properties.get("data", {})):
                properties["data"] = data | {"image": [rgba_words(each) for each in data["image"]]}
            model.update(**properties)


def rgba_words(bitmap: Bitmap) -> np.ndarray:
    """Return an image as Bokeh wants it: RGBA words, with the bottom row first."""
    height, width, *_ = bitmap.shape
    pixels = np.full((height, width, 4), 255, np.uint8)
    pixels[::-1, :, :3] = np.frombuffer(bitmap.content, np.uint8).reshape(height, width, -1)
    return pixels.view(np.uint32)[:, :, 0]


class Plots:
    """A run's live plots, as attributes. Each is made when it is first asked for."""

    def __init__(self, run: LiveRun) -> None:
        self._run = run

    def __getattr__(self, name: str) -> LivePlot:
        if name not in PLOT_NAMES:
            raise AttributeError(f"There is no plot {name!r}. They are {', '.join(PLOT_NAMES)}.")
        setattr(self, name, plot := LivePlot(name, self._run))
        return plot

    def __dir__(self) -> list[str]:
        return list(PLOT_NAMES)

    def __repr__(self) -> str:
        return f"<Plots: {', '.join(PLOT_NAMES)}>"
