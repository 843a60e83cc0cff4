"""`Explorer`: a live run in a notebook or in a Panel app, whole or plot by plot."""

import os
import weakref
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import panel as pn
import param

from explorer.atomic import write_atomically
from explorer.data.loading import load_data
from explorer.engine.devices import select_backend
from explorer.estimators.base import check_count
from explorer.estimators.files import fitted
from explorer.live import host
from explorer.live.files.installed import InstalledFiles
from explorer.live.files.take_home import record_of
from explorer.live.presets import BUILT_IN, live_recipe
from explorer.live.protocol import Command, one_of
from explorer.live.references import DatasetRef
from explorer.live.serving.session import NotebookSession
from explorer.live.workspace import TAKE_HOME
from explorer.runs.families import ANY_SETTINGS, DEFAULT_FAMILY
from explorer.ui.hosts import documents
from explorer.ui.hosts.cells import CELLS
from explorer.ui.hosts.following import Follower, Steps, documents_thread, is_served
from explorer.ui.hosts.parameters import Settings
from explorer.ui.hosts.plots import PLOT_NAMES, LiveRun, Plots
from explorer.ui.hosts.stills import Stills
from explorer.ui.hosts.widget import PagePane, PageWidget


class Explorer(Settings, pn.viewable.Viewer):
    """A live, steerable model. A cell or a Panel layout shows it as the Explore page.

    It trains while it or any of its plots is shown, or after `play`. Running its cell again closes
    it, and so does the end of the Panel session that made it.

    Parameters
    ----------
    data : anything that `load_data` takes
    mu, phi, lam : float
        The sliders. Only the RBM has `phi`, which is 0.5 by default.
    family : {"rbm", "autoencoder"}
    budget : int
        It rests after this many steps, until a setting changes.
    device : {"auto", "cpu", "gpu"}
    **settings
        Any other setting. Each is also a parameter with bounds, which steers the run.

    Attributes
    ----------
    plots
        `filters`, `raster`, `lifetime`, `population`, `curves` and `unit`, each a live Panel
        component with the methods `figure` and `table`.
    steps : int
        The step that is shown. Watch or bind `param.steps` to follow training.

    Examples
    --------
    >>> view = Explorer("digits", mu=0.05)
    >>> view.mu = 0.02
    >>> view.step(300)
    >>> view.activations.shape
    (500, 144)
    >>> view.close()
    """

    steps = Steps(default=0, readonly=True, doc="The step that is shown.")

    def __init__(
        self,
        data: Any = "digits",
        mu: float | None = None,
        phi: float | None = None,
        lam: float | None = None,
        *,
        family: str = DEFAULT_FAMILY,
        budget: int = host.STEP_BUDGET,
        device: str = "auto",
        **settings: Any,
    ) -> None:
        select_backend(device)
        is_built_in = isinstance(data, str) and data in BUILT_IN
        dataset = None if is_built_in else load_data(data)
        chosen = DatasetRef.of(dataset) if dataset else BUILT_IN[data]
        sliders = {"mu": mu, "phi": phi, "lam": lam}
        settings |= {name: value for name, value in sliders.items() if value is not None}
        recipe = live_recipe(chosen, family, **settings)
        super().__init__(**asdict(recipe))
        self._device = device
        self._widgets: list[PageWidget | PagePane] = []
        budget, files = check_count("budget", budget), InstalledFiles(documents.player)
        self._session = NotebookSession(chosen, dataset, recipe, device, budget, files)
        source = self._session.read(lambda screen: screen.timeline.settle()[0].source)
        self._image_shape = source.dataset.image_shape
        weakref.finalize(self, self._session.close)
        self.param.watch(self._steer, list(ANY_SETTINGS))
        self._follower, self._stills = Follower(self, self._session), Stills(self._session)
        self._plots = Plots(LiveRun(self._session, self._follower, self._stills, self.widget))
        CELLS.on_rerun(self.close)
        if is_served(doc := pn.state.curdoc):
            self._follower.later = documents_thread(doc)
            doc.on_session_destroyed(lambda _: self.close())

    def __setattr__(self, name: str, value: object) -> None:
        if name == "steps" or not (name.startswith("_") or name in self.param):
            raise AttributeError(
                f"An Explorer has no setting {name!r}. For other data, family, budget or device, "
                f"make a new one. The settings are {', '.join(ANY_SETTINGS)}."
            )
        super().__setattr__(name, value)

    @property
    def model(self) -> Any:
        """A fitted copy of the model at the step that is shown."""
        model = fitted(self._session.read(lambda screen: record_of(screen.timeline)), self._device)
        model._image_shape = self._image_shape
        return model

    @property
    def activations(self) -> np.ndarray:
        """The held-out examples' code at that step, examples × units."""
        return self._session.read(lambda screen: screen.timeline.settle()[0].code.copy())

    @property
    def plots(self) -> Plots:
        return self._plots

    def play(self) -> None:
        """Train in the background from the step that is shown, even while the view is not."""
        self._apply(Command("play"))

    def pause(self) -> None:
        """Stop training. No step is made after this returns."""
        self._apply(Command("pause"))
        self._announce()

    def step(self, count: int = 1) -> None:
        """Pause, make exactly `count` updates, and return when they are done."""
        count = check_count("count", count)
        self._apply(Command("pause"))
        for done in range(0, count, 100):  # in pieces, so that it can be interrupted
            self._apply(Command("step", min(100, count - done)))
        self._announce()

    def seek(self, step: int) -> None:
        """Pause at any step from 0 to the last one, with exactly the weights that the run had.

        A change of a setting there starts a branch.
        """
        self._apply(Command("seek", int(step) if isinstance(step, np.integer) else step))
        self._announce()

    def restart(self) -> None:
        """Go back to step 0, with the same seed and the present settings."""
        self._apply(Command("restart"))
        self._announce()

    def script(self) -> str:
        """Python that replays the run up to the step that is shown, slider changes included."""
        return self._session.read(lambda screen: screen.script())

    def export(self, path: str | os.PathLike[str], *, examples: bool = False) -> None:
        """Write the run up to the step that is shown.

        Parameters
        ----------
        path : str or path
            ".html" gives a page that replays the run with no Python, server or network, ".gif" the
            filters as they form, and ".rbm" the model.
        examples : bool
            Whether that page may show examples of your own data, and their labels.
        """
        suffix = one_of("The file's suffix", Path(path).suffix.lower(), TAKE_HOME)
        self._apply(Command("own-examples", examples))
        write_atomically(path, self._session.take_home(suffix))

    def close(self) -> None:
        """Stop training and drawing. The model can still be read."""
        for widget in self._widgets:
            widget.views.stop()
        self._widgets = []
        self._session.close()
        self._session.read(lambda screen: None)  # which returns when it has stopped

    def widget(self, name: str | None = None) -> PageWidget:
        """Return an ipywidget of the whole view, or of the one of `plots` that has that name."""
        part = None if name is None else PLOT_NAMES[one_of("The plot", name, PLOT_NAMES)]
        self._keep(widget := PageWidget(self._session, part, self._follow), part)
        return widget

    def __panel__(self) -> PagePane:
        self._keep(pane := PagePane(self._session, self._follower, self._follow), None)
        return pane

    def _keep(self, widget: PageWidget | PagePane, part: str | None) -> None:
        """Give a widget its still picture, and stop it when its cell is run again."""
        widget.still = self._stills.add(part)
        self._widgets.append(widget)
        CELLS.on_rerun(widget.views.stop)

    def _announce(self) -> None:
        """Bring the watchers of `steps` up to date now, and the still pictures as the cell ends."""
        self._follower.tell()
        self._stills.refresh()

    def _apply(self, command: Command) -> None:
        try:
            self._session.apply(command)
        finally:
            self._follow()

    def _steer(self, *events: param.parameterized.Event) -> None:
        recipe = self._session.read(lambda screen: screen.recipe)
        if changes := {e.name: e.new for e in events if e.new != getattr(recipe, e.name, None)}:
            self._apply(Command("settings", changes))

    def _follow(self) -> None:
        """Make the attributes those of the run."""
        recipe = asdict(self._session.read(lambda screen: screen.recipe))
        self.param.update(
            **{name: new for name, new in recipe.items() if new != getattr(self, name)}
        )

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return self.widget()._repr_mimebundle_(**options)

    def __repr__(self) -> str:
        name = self._session.read(lambda screen: screen.playback.data.name)
        own = self._session.read(lambda screen: screen.recipe.settings()).values()
        sliders = (f"{each.label} {getattr(self, each.name):g}" for each in own if each.slider)
        return f"<Explorer of {name}: {', '.join(sliders)}>"
