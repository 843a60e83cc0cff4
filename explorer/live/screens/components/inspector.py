"""The pictures of one run, and what the visitor has chosen or pinned in them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from html import escape
from typing import Annotated, Any, Self

import numpy as np

from explorer.errors import UserError
from explorer.live.frames import parts, run_plots
from explorer.live.frames.parts import Frame
from explorer.live.frames.run_plots import MATCHES, NETWORK, ORIENTATIONS, PARTS, RUN_PLOTS, RunView
from explorer.live.frames.wording import status_line
from explorer.live.history.plan import Plan
from explorer.live.history.snapshot import Snapshot
from explorer.live.history.timeline import Timeline
from explorer.live.host import Files
from explorer.live.plain import Count
from explorer.live.presets import live_recipe
from explorer.live.protocol import Handlers, one_of, point, whole_number
from explorer.markup import command_link
from explorer.pictures.bank import Bank, grey_images
from explorer.pictures.network import Encoded, SumOfParts
from explorer.pictures.picture import Picture
from explorer.pictures.raster import RASTER, Raster
from explorer.pictures.tiles import signed_bytes
from explorer.runs.families import DEFAULT_FAMILY, FAMILIES, family_of

MOST_RATIOS = 10_000
Ratios = Annotated[bytes, range(4, 4 * MOST_RATIOS + 1, 4)]  # as float32
STATES = FAMILIES[DEFAULT_FAMILY].code_views
REFIT_AFTER = 500  # steps. A Gabor fit costs as much as dozens of them.
MOST_OFF = 100
_PAGE_LINKS = " ".join(
    command_link(way.title(), "filters.page", way) for way in ("previous", "next")
)
FITTED_SIDES = range(4, 33)  # of the patches to which a Gabor function is fitted


def describe_run(snapshot: Snapshot, plan: Plan) -> str:
    """Return a line that gives the model, the data, the step and the settings that matter."""
    recipe = snapshot.record.recipe
    changed = recipe.differences(live_recipe(plan.data, recipe.family))
    settings = ", ".join(map(recipe.described, dict.fromkeys([*recipe.sliders(), *changed])))
    return f"{family_of(recipe).title} on {plan.data.name}, step {snapshot.step:,}, {settings}"


@dataclass(frozen=True)
class Pin:
    """A run's activity ratios at one step, kept to be drawn as an outline on the histograms."""

    label: str  # which data, step and settings it shows
    lifetime: Ratios
    population: Ratios
    is_own: bool = True  # the visitor made it, so a branch leaves it alone

    def __post_init__(self) -> None:
        """Raise a ValueError if a ratio lies outside 0 to 1."""
        if any((each < 0).any() or (each > 1.001).any() for each in self.ratios.values()):
            raise ValueError("A ratio runs from 0 to 1.")

    @classmethod
    def of(cls, snapshot: Snapshot, plan: Plan, is_own: bool) -> Self:
        """Return a pin of the snapshot's lifetime and population ratios, labelled with its run."""
        lifetime, population = (
            each[:MOST_RATIOS].astype(np.float32).tobytes()
            for each in (snapshot.activity.lifetime, snapshot.activity.population)
        )
        return cls(describe_run(snapshot, plan), lifetime, population, is_own)

    @property
    def ratios(self) -> dict[str, np.ndarray]:
        """The pinned ratios as arrays, under "lifetime" and "population"."""
        both = {"lifetime": self.lifetime, "population": self.population}
        return {kind: np.frombuffer(content, np.float32) for kind, content in both.items()}


@dataclass(frozen=True)
class Inspection:
    """What the visitor has chosen or pinned in the pictures of a run."""

    pin: Pin | None = None
    unit: Count = 0
    example: Count | None = None  # shown in place of the unit
    is_sampled: bool = False  # the raster shows on or off
    view: str = ""  # of the filters
    view_of: str = ""  # the data's id. A view is chosen only for that.
    last_example: Count = 0  # which the network and the parts show
    off: Annotated[tuple[Count, ...], range(MOST_OFF + 1)] = ()  # the parts that are switched off
    page: Count = 0  # of the enlarged filters


class Inspector:
    """The component that draws a run's plots, and handles the clicks and choices in them."""

    def __init__(
        self,
        timeline: Timeline,
        files: Files,
        read: Callable[[], Inspection],
        write: Callable[[Inspection], None],
        aspects: Callable[[], Mapping[str, float]],
        is_narrow: Callable[[], bool],
    ) -> None:
        """Set up an inspector of `timeline`, whose Inspection `read` gets and `write` stores.

        `aspects` gives the width ÷ height of the enlarged plot's card, by the plot's name, and
        `is_narrow` says whether that card is only as wide as a phone.
        """
        self._aspects, self._is_narrow = aspects, is_narrow
        self._timeline, self._files, self._read, self._write = timeline, files, read, write
        self._fitted: tuple[object, dict[str, np.ndarray]] | None = None

    def handlers(self) -> Handlers:
        """Return the handlers of the commands that choose or pin things in the plots."""
        return {
            "unit": self._choose_unit,
            "example": self._choose_example,
            "filters": lambda place: self.tap(self.shown_view, place),
            "filters.page": self._turn_page,
            "raster": self._tap_raster,
            "pin": self._toggle_pin,
            "states": lambda states: self._choose(
                is_sampled=one_of("The raster", states, self._states) == self._states[1]
            ),
            "view": lambda view: self.show_view(one_of("The view", view, self.views)),
        }

    def show_view(self, view: str) -> None:
        """Put one of `views` in the place of the filters."""
        self._choose(view=view, view_of=self._timeline.plan.data.id)

    def tap(self, filters_as: str, place: object) -> None:
        """Act on a click in one of `views`: choose a unit, switch a part, or change the example."""
        one_of("The view", filters_as, self.views)
        view = replace(self.view(), filters_as=filters_as)
        picture, (x, y) = run_plots.filters(view), point(place)
        unit = picture.tapped(x, y)
        if isinstance(picture, Encoded) and picture.is_on_example(x, y):
            self.show_next_example()
        elif not isinstance(picture, SumOfParts):
            self._choose_unit(unit)
        elif unit is not None:
            self._choose(off=tuple(sorted({unit} ^ set(view.off)))[:MOST_OFF])

    def show_next_example(self) -> None:
        """Show the next example in the network and the parts, with every part switched on."""
        following = (self._read().last_example + 1) % len(self._snapshot.code)
        self._choose(last_example=following, off=())

    def switch_all_on(self) -> None:
        """Switch back on every unit that was switched off in the sum of parts."""
        self._choose(off=())

    def keep_outline(self) -> None:
        """Pin the run as it is now, to compare with the run that follows."""
        self._choose(pin=Pin.of(self._snapshot, self._timeline.plan, is_own=False))

    def unpin(self) -> None:
        """Remove the pinned outline from the histograms."""
        self._choose(pin=None)

    def outline_the_end(self) -> None:
        """Pin the end of a future that is being left, unless the visitor has their own pin."""
        if not ((pin := self._read().pin) and pin.is_own):
            end, plan = self._timeline.checkpoint_near_end(), self._timeline.plan
            self._choose(pin=end and Pin.of(end.snapshots[0], plan, is_own=False))

    def controls(self) -> Frame:
        """Return the parts that set the Pin button, the view menus and the unit or example."""
        pin, views = self._read().pin, self.views
        frame: Frame = {
            "pin": {"label": "Unpin" if pin else "Pin"},
            "pin.note": parts.html(f"<small>Outline: {escape(pin.label)}</small>" if pin else ""),
            "states": parts.value(self._states[self._is_sampled], self._states),
            "view": parts.value(self.shown_view, views) | parts.visible(views[1:]),
        }
        if self._timeline.checkpoint:
            frame |= dict(zip(("unit", "example"), map(parts.value, self._chosen), strict=True))
        return frame

    def minimal_frame(self) -> Frame:
        """Return the raster's image alone, which needs no ratios."""
        if not self._timeline.checkpoint:
            return {}
        image = Raster.image_of(run_plots.raster_shades(self._snapshot, self._is_sampled))
        return {"raster.images": parts.layer_part(RASTER, "images", image)}

    def frame(self, everything: bool, shows_examples: bool = True) -> Frame:
        """Return the parts for the run's plots and status line, or none before the run is ready.

        Without `everything`, only the plots that are quick to draw are included.
        """
        if not self._timeline.checkpoint:
            return {}
        names = [name for name, plot in RUN_PLOTS.items() if everything or plot.is_quick]
        frame = self.plots(names, shows_examples)
        if everything:
            frame["status"] = parts.html(status_line(self._snapshot, self._timeline.recipes[0]))
        return frame

    def plots(self, names: Iterable[str], shows_examples: bool = True) -> Frame:
        """Return the parts that fill the named plots."""
        view, frame = self.view(shows_examples), Frame()
        for name in names:
            frame |= parts.picture(name, picture := RUN_PLOTS[name].picture(view))
            if name == view.enlarged and isinstance(picture, Bank) and picture.pages > 1:
                frame[f"{name}.title"] = parts.html(f"{picture.heading()} {_PAGE_LINKS}")
        return frame

    def exports(self) -> dict[str, Picture]:
        """Return every plot, and every other view of the filters, as pictures for Export."""
        if not self._timeline.checkpoint:
            return {}
        # The other views are offered beside the filters, whichever the page is showing.
        plain = ORIENTATIONS if self.shown_view == ORIENTATIONS else "filters"
        pictures = {name: self.printed(name, plain) for name in RUN_PLOTS}
        for view in self.views:
            if view not in ("filters", ORIENTATIONS):
                pictures[f"filters:{view}"] = self.printed("filters", view)
        return pictures

    def printed(self, name: str, filters_as: str = "") -> Picture:
        """Return the named plot of the run so far, with a line that says which run that is."""
        plan, step = self._timeline.plan, self._snapshot.step
        changes = plan.until(step).changes
        view = replace(self.view(), last_step=step, changes=changes, aspect=1, enlarged="")
        picture = RUN_PLOTS[name].picture(replace(view, filters_as=filters_as or self.shown_view))
        return replace(picture, context=describe_run(view.snapshot, plan))

    def view(self, shows_examples: bool = True) -> RunView:
        """Return the run as it is now, with what the visitor has chosen in it."""
        snapshot, timeline, pin = self._snapshot, self._timeline, self._read().pin
        unit, example = self._chosen if shows_examples else (self._chosen[0] or 0, None)
        return RunView(
            snapshot,
            timeline.recipes[0],
            timeline.plan.changes,
            timeline.end,
            unit,
            example,
            pinned={f"pinned: {pin.label}": pin.ratios} if pin else {},
            is_sampled=self._is_sampled,
            filters_as=self.shown_view,
            shows_examples=shows_examples,
            aspect=self._aspects().get("filters", 1),
            fits_of=partial(self._gabor, snapshot),
            last_example=min(self._read().last_example, len(snapshot.code) - 1),
            off=self._read().off,
            enlarged=next(iter(self._aspects()), ""),
            is_narrow=self._is_narrow(),
            page=self._read().page,
        )

    def _gabor(self, snapshot: Snapshot, unit: int) -> dict[str, np.ndarray]:
        """Return the image of the Gabor function that fits a unit's filter, by its caption.

        The result is empty if the data is not patches, or no fit is found. The last fit is cached,
        and while the run plays it is made again only every REFIT_AFTER steps.
        """
        if not (dataset := snapshot.source.dataset).are_patches:
            return {}
        checkpoint = snapshot.step // REFIT_AFTER if self._timeline.is_playing else -snapshot.step
        key = (
            unit,
            checkpoint,
            self._timeline.plan.key_at(0 if self._timeline.is_playing else snapshot.step),
        )
        if self._fitted is None or self._fitted[0] != key:
            [image], fits = grey_images(snapshot.filters[[unit]], dataset), {}
            is_suitable = all(side in FITTED_SIDES for side in image.shape)
            if found := is_suitable and self._files.gabor(image):
                caption, fitted = found
                fits[caption] = signed_bytes(fitted.reshape(1, -1)).reshape(image.shape)
            self._fitted = key, fits
        return self._fitted[1]

    @property
    def _snapshot(self) -> Snapshot:
        """The run's latest snapshot. It raises a UserError while the data is being prepared."""
        if not self._timeline.checkpoint:
            raise UserError("The data is still being prepared.")
        return self._timeline.snapshots[0]

    @property
    def _is_sampled(self) -> bool:
        """Whether the raster shows each unit as on or off, in place of its graded response."""
        return self._read().is_sampled

    @property
    def _states(self) -> tuple[str, str]:
        """The model family's names for the raster's two views: graded, then on or off."""
        return family_of(self._timeline.recipes[0]).code_views

    @property
    def views(self) -> list[str]:
        """The ways to show this data's filters, the usual one first."""
        data = self._timeline.plan.data
        views = [MATCHES] * data.has_truth + ["filters"] + [ORIENTATIONS] * data.facts.are_patches
        return views + [NETWORK, PARTS] * data.facts.are_images

    @property
    def shown_view(self) -> str:
        """The view in the filters' place: the one chosen for this data, or else the usual one."""
        chosen, views = self._read(), self.views
        is_for_this = chosen.view_of == self._timeline.plan.data.id and chosen.view in views
        return chosen.view if is_for_this else views[0]

    @property
    def _chosen(self) -> tuple[int | None, int | None]:
        """The indices of the chosen unit and example, kept in range. One of the two is None."""
        (examples, units), chosen = self._snapshot.code.shape, self._read()
        if chosen.example is None:
            return min(chosen.unit, units - 1), None
        return None, min(chosen.example, examples - 1)

    def _choose(self, **changes: Any) -> None:
        """Replace the named fields of the Inspection with new values."""
        self._write(replace(self._read(), **changes))

    def _choose_unit(self, unit: object) -> None:
        """Show the details of the unit with this index. None changes nothing."""
        if unit is not None:
            last = self._snapshot.code.shape[1] - 1
            self._choose(unit=whole_number("The unit", unit, 0, last), example=None)

    def _choose_example(self, example: object) -> None:
        """Show the example with this index in place of a unit. None changes nothing."""
        if example is not None:
            last = len(self._snapshot.code) - 1
            number = whole_number("The example", example, 0, last)
            self._choose(example=number, last_example=number, off=())

    def _turn_page(self, way: object) -> None:
        """Show the "previous" or "next" page of the enlarged filters."""
        step = 1 if one_of("The page", way, ("previous", "next")) == "next" else -1
        if isinstance(bank := run_plots.filters(self.view()), Bank):
            self._choose(page=(self._read().page + step) % bank.pages)

    def _tap_raster(self, place: object) -> None:
        """Choose the unit or the example that was clicked in the raster."""
        unit, example = run_plots.raster(self.view()).tapped(*point(place))
        self._choose_unit(unit)
        self._choose_example(example)

    def _toggle_pin(self, _: object) -> None:
        """Pin the run's present histograms as an outline, or remove the pin if there is one."""
        pin = None if self._read().pin else Pin.of(self._snapshot, self._timeline.plan, is_own=True)
        self._choose(pin=pin)
