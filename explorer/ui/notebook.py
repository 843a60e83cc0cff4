"""`Explorer`: the Explore page in a notebook cell."""

from collections import defaultdict
from dataclasses import asdict
from typing import Any

import numpy as np
import panel as pn
from bokeh.models import CustomJS, UIElement
from panel.io.notebook import patch_inline_stylesheets

from explorer.data.loading import load_data
from explorer.data.named import BUILT_IN
from explorer.engine.backend import select_backend
from explorer.estimators.files import fitted_rbm
from explorer.estimators.rbm import SparseRBM, check_count
from explorer.live.presets import live_recipe
from explorer.live.runs import LiveRuns
from explorer.live.script import replay_script
from explorer.live.sources import built_in
from explorer.ui.hosts import NotebookHost
from explorer.ui.page import Site
from explorer.ui.pages.explore import ExplorePage
from explorer.ui.settings import Settings
from explorer.ui.steering import STEP_BUDGET, Steering

HEIGHT = "640px"
# Panel and jupyter_bokeh send Python's changes back to it, late, where they would undo newer ones.
_STOP_ECHOES = """
const doc = cb_obj.document, trigger = Object.getPrototypeOf(doc)._trigger_on_change
doc._trigger_on_change = (event) => event.sync && trigger.call(doc, event)
"""


class Explorer(Settings):
    """A live, steerable RBM. As a cell's last value it shows the Explore page.

    `data` is anything that `load_data` takes. Every setting is a keyword and an attribute:
    `view.mu = 0.02` steers the run. It trains in the background, and rests after `budget` steps.
    Running its cell again closes it.
    """

    def __init__(
        self,
        data: Any = "digits",
        mu: float = 0.05,
        phi: float = 0.5,
        lam: float = 0.0,
        *,
        budget: int = STEP_BUDGET,
        device: str = "auto",
        **settings: Any,
    ) -> None:
        select_backend(device)
        dataset = built_in(data) if isinstance(data, str) and data in BUILT_IN else load_data(data)
        recipe = live_recipe(dataset, mu=mu, phi=phi, lam=lam, **settings)
        super().__init__(**asdict(recipe))
        self._pages: list[ExplorePage] = []
        self._task = LiveRuns(check_count("budget", budget), needs_viewer=False)
        self._steering = Steering(self._task, [self], dataset, device)
        try:
            self._steering.restart()
        except Exception:
            self._task.close()
            raise
        _CELLS.on_rerun(self.close)

    @property
    def model(self) -> SparseRBM:
        """A fitted copy of the model as it is now."""
        return fitted_rbm(self._task.record(), self._steering.device)

    @property
    def activations(self) -> np.ndarray:
        """The held-out examples' hidden probabilities now, examples × units."""
        return self._task.snapshot().code

    @property
    def steps(self) -> int:
        return self._task.snapshot().step

    def play(self) -> None:
        self._task.play()

    def pause(self) -> None:
        self._task.pause()

    def step(self, count: int = 1) -> None:
        """Pause, make exactly `count` updates, and return when they are done."""
        self.pause()
        count = check_count("count", count)
        for done in range(0, count, 100):  # in pieces, so that it can be interrupted
            self._task.step(min(100, count - done)).result()

    def restart(self) -> None:
        """Go back to step 0, with the same seed and the present settings."""
        self._steering.restart()

    def script(self) -> str:
        """Python that replays the run so far, slider changes included."""
        return replay_script(self._task.record(), self._steering.dataset)

    def close(self) -> None:
        """Stop training and drawing. The model can still be read."""
        for page in self._pages:
            page.close()
        self._pages = []
        self._task.close()

    def widget(self) -> Any:
        """The view as an ipywidget, for `ipywidgets.VBox` and other layouts."""
        view = self._view()
        view._hooks.append(_inline_stylesheets)
        return pn.ipywidget(view)

    def _view(self) -> Any:
        """A new page each time, because a Bokeh model can be in only one output."""
        _CELLS.load_javascript()
        host = NotebookHost()
        page = ExplorePage(Site(self._steering.device, is_served=False), host, self._steering)
        host.layout = page.layout(HEIGHT)
        page.stream.sent.js_on_change("tags", CustomJS(code=_STOP_ECHOES))
        self._pages.append(page)
        _CELLS.on_rerun(page.close)
        return host.layout

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> Any:
        return self._view()._repr_mimebundle_(include, exclude)

    def __repr__(self) -> str:
        return (
            f"<Explorer of {self._steering.dataset.name}: μ {self.mu:g}, φ {self.phi:g}, "
            f"λ {self.lam:g}>"
        )


def _inline_stylesheets(view: Any, root: Any, *_: Any) -> None:
    """Panel does this for a cell's output, but leaves an ipywidget to fetch them from a CDN."""
    for model in root.select({"type": UIElement}):
        patch_inline_stylesheets(model)


class _Cells:
    """Undoes what a cell started when it is run again. A cleared output sends no message."""

    def __init__(self) -> None:
        self._undo: dict[Any, list[Any]] = defaultdict(list)
        self._shell: Any = None
        self._has_javascript = False

    def _current(self) -> str | None:
        from IPython import get_ipython

        shell = get_ipython()
        if shell is not None and self._shell is None:
            self._shell = shell
            shell.events.register("pre_run_cell", self._before_run)
        return getattr(shell, "parent_header", {}).get("metadata", {}).get("cellId")

    def on_rerun(self, undo: Any) -> None:
        if cell := self._current():
            self._undo[cell].append(undo)

    def _before_run(self, info: Any) -> None:
        for undo in self._undo.pop(info.cell_id, []):
            undo()

    def load_javascript(self) -> None:
        """Inline, so that it works offline. It is 6 MB, so only one cell's output holds it."""
        if not self._has_javascript:
            pn.extension(inline=True)
            self._has_javascript = True
            self.on_rerun(lambda: setattr(self, "_has_javascript", False))


_CELLS = _Cells()
