"""`Explorer`: the Explore page in a notebook cell."""

import os
import weakref
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import param

from explorer.atomic import write_atomically
from explorer.data.loading import load_data
from explorer.engine.devices import select_backend
from explorer.estimators.base import check_count
from explorer.estimators.files import fitted
from explorer.live import host
from explorer.live.commands import one_of
from explorer.live.files.installed import InstalledFiles
from explorer.live.files.take_home import record_of
from explorer.live.history.sources import DatasetRef
from explorer.live.presets import BUILT_IN, live_recipe
from explorer.live.protocol import Command
from explorer.live.serving.session import NotebookSession
from explorer.live.workspace import TAKE_HOME
from explorer.runs.families import ANY_SETTINGS, DEFAULT_FAMILY
from explorer.ui.hosts import documents
from explorer.ui.hosts.cells import CELLS
from explorer.ui.hosts.widget import PageWidget


class _Setting(param.Parameter):
    def _validate(self, value: object) -> None:
        if self.name is not None:
            ANY_SETTINGS[self.name].checked(value, on_page=True)


_Settings: Any = type(
    "_Settings",
    (param.Parameterized,),
    {
        name: _Setting(each.default, doc=each.help, label=each.label)
        for name, each in ANY_SETTINGS.items()
    },
)


class Explorer(_Settings):
    """A live, steerable model. As a cell's last value it shows the Explore page.

    It trains while it is shown, or after `play`. Running its cell again closes it.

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
        Any other setting. Each is also an attribute, which steers the run.

    Examples
    --------
    >>> view = Explorer("digits", mu=0.05)
    >>> view.mu = 0.02
    >>> view.step(300)
    >>> view.activations.shape
    (500, 144)
    >>> view.close()
    """

    def __init__(
        self,
        data: Any = "digits",
        mu: float = 0.05,
        phi: float | None = None,
        lam: float = 0.0,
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
        settings |= {} if phi is None else {"phi": phi}
        recipe = live_recipe(chosen, family, mu=mu, lam=lam, **settings)
        super().__init__(**asdict(recipe))
        self._device = device
        self._widgets: list[PageWidget] = []
        budget, files = check_count("budget", budget), InstalledFiles(documents.player)
        self._session = NotebookSession(chosen, dataset, recipe, device, budget, files)
        weakref.finalize(self, self._session.close)
        self.param.watch(self._steer, list(ANY_SETTINGS))
        CELLS.on_rerun(self.close)

    def __setattr__(self, name: str, value: object) -> None:
        if not (name.startswith("_") or name in self.param):
            raise AttributeError(
                f"An Explorer has no setting {name!r}. For other data, family, budget or device, "
                f"make a new one. The settings are {', '.join(ANY_SETTINGS)}."
            )
        super().__setattr__(name, value)

    @property
    def model(self) -> Any:
        """A fitted copy of the model at the step that is shown."""
        return fitted(self._session.read(lambda screen: record_of(screen.timeline)), self._device)

    @property
    def activations(self) -> np.ndarray:
        """The held-out examples' code at that step, examples × units."""
        return self._session.read(lambda screen: screen.timeline.settle()[0].code.copy())

    @property
    def steps(self) -> int:
        return self._session.read(lambda screen: screen.timeline.step)

    def play(self) -> None:
        """Train in the background from the step that is shown, even while the view is not."""
        self._apply(Command("play"))

    def pause(self) -> None:
        """Stop training. No step is made after this returns."""
        self._apply(Command("pause"))

    def step(self, count: int = 1) -> None:
        """Pause, make exactly `count` updates, and return when they are done."""
        count = check_count("count", count)
        self.pause()
        for done in range(0, count, 100):  # in pieces, so that it can be interrupted
            self._apply(Command("step", min(100, count - done)))

    def seek(self, step: int) -> None:
        """Pause at any step from 0 to the last one, with exactly the weights that the run had.

        A change of a setting there starts a branch.
        """
        self._apply(Command("seek", int(step) if isinstance(step, np.integer) else step))

    def restart(self) -> None:
        """Go back to step 0, with the same seed and the present settings."""
        self._apply(Command("restart"))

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
            widget.stop()
        self._widgets = []
        self._session.close()
        self._session.read(lambda screen: None)  # which returns when it has stopped

    def widget(self) -> PageWidget:
        """The view as an ipywidget, for `ipywidgets.VBox` and other layouts."""
        self._widgets.append(widget := PageWidget(self._session, self._follow))
        CELLS.on_rerun(widget.stop)
        return widget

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
