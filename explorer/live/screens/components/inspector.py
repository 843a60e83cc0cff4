"""The pictures of one run, and what the visitor has chosen in them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from html import escape
from typing import Any

import numpy as np

from explorer.errors import UserError
from explorer.live.commands import Handlers, one_of, point, whole_number
from explorer.live.frames import detail, parts, patches, raster, truth
from explorer.live.frames.bank import Bank
from explorer.live.frames.curves import curves
from explorer.live.frames.histogram import KINDS, histograms
from explorer.live.frames.parts import Figure, Frame, Printable
from explorer.live.frames.status import status_line
from explorer.live.history.snapshot import Snapshot
from explorer.live.history.timeline import Timeline
from explorer.live.host import Files
from explorer.live.plain import Count
from explorer.live.screens.components.pin import Pin
from explorer.runs.families import DEFAULT_FAMILY, FAMILIES, family_of

STATES = FAMILIES[DEFAULT_FAMILY].code_views
MATCHES, ORIENTATIONS = "matches", "orientations"
REFIT_AFTER = 500  # steps. A Gabor fit costs as much as dozens of them.
_BANK = Bank("filters")


@dataclass(frozen=True)
class Inspection:
    pin: Pin | None = None
    unit: Count = 0
    example: Count | None = None  # shown in place of the unit
    is_sampled: bool = False  # the raster shows on or off
    view: str = ""  # of the filters
    view_of: str = ""  # the data's id. A view is chosen only for that.


class Inspector:
    def __init__(
        self,
        timeline: Timeline,
        files: Files,
        read: Callable[[], Inspection],
        write: Callable[[Inspection], None],
    ) -> None:
        self._timeline, self._files, self._read, self._write = timeline, files, read, write
        self._fitted: tuple[object, dict[str, np.ndarray]] | None = None

    def handlers(self) -> Handlers:
        return {
            "unit": self._choose_unit,
            "example": self._choose_example,
            "filters": self._tap_filters,
            "raster": self._tap_raster,
            "pin": self._toggle_pin,
            "states": lambda states: self._choose(
                is_sampled=one_of("The raster", states, self._states) == self._states[1]
            ),
            "view": lambda view: self._choose(
                view=one_of("The view", view, self._views), view_of=self._timeline.plan.data.id
            ),
        }

    def outline_the_end(self) -> None:
        """Pin a future that is being left, unless the visitor has a pin of their own."""
        if not ((pin := self._read().pin) and pin.is_own):
            end, plan = self._timeline.moment_near_end(), self._timeline.plan
            self._choose(pin=end and Pin.of(end.snapshots[0], plan, is_own=False))

    def controls(self) -> Frame:
        pin, views = self._read().pin, self._views
        frame: Frame = {
            "pin": {"label": "Unpin" if pin else "Pin"},
            "pin.note": parts.html(f"<small>Outline: {escape(pin.label)}</small>" if pin else ""),
            "states": parts.value(self._states[self._is_sampled], self._states),
            "view": parts.value(self._view, views) | parts.visible(views[1:]),
        }
        if self._timeline.moment:
            frame |= dict(zip(("unit", "example"), map(parts.value, self._chosen), strict=True))
        return frame

    def glance(self) -> Frame:
        if not self._timeline.moment:
            return {}
        return raster.raster_image("raster", self._snapshot, self._is_sampled)

    def frame(self, everything: bool, shows_examples: bool = True) -> Frame:
        if not (timeline := self._timeline).moment:
            return {}
        snapshot, pin = self._snapshot, self._read().pin
        frame = raster.raster("raster", snapshot, self._is_sampled)
        frame |= histograms(snapshot.activity, pin.ratios if pin else None)
        if not everything:
            return frame
        (unit, example), (count, units) = self._chosen, snapshot.code.shape
        kind = "held-out" if snapshot.source.data.is_held_out else "training"
        title = (
            f"<b>Activations</b> <small>{min(units, raster.RASTER_UNITS)} units (rows) × "
            f"{len(snapshot.source.raster_order)} of {count} {kind} examples (columns). "
            "Dark is active.</small>"
        )
        if not shows_examples:
            unit, example = unit or 0, None
        return (
            frame
            | self._filters(snapshot, unit)
            | raster.raster_notes("raster", snapshot, unit, example, shows_examples)
            | (
                detail.example_detail(snapshot, example or 0)
                if unit is None
                else detail.unit_detail(snapshot, unit, self._gabor(snapshot, unit), shows_examples)
            )
            | curves(snapshot, timeline.plan.changes, timeline.end)
            | {
                "raster.title": parts.html(title),
                "status": parts.html(status_line(snapshot, timeline.recipes[0])),
            }
        )

    def printables(self) -> dict[str, Printable]:
        if not self._timeline.moment:
            return {}
        snapshot, dataset = self._snapshot, self._snapshot.source.dataset
        history, changes = snapshot.record.history, self._timeline.plan.until(snapshot.step).changes
        figures: dict[str, tuple[str, Callable[[], Figure]]] = {
            "filters": ("Filters", partial(Figure, "filters", (snapshot.filters, dataset))),
            "raster": (
                "Raster",
                lambda: Figure("raster", raster.shown_code(snapshot, self._is_sampled)),
            ),
            **{k: (f"{k.capitalize()} histogram", partial(self._histogram, k)) for k in KINDS},
            "curves": ("Learning curves", partial(Figure, "curves", (history, changes))),
            "detail": ("Chosen unit or example", self._detail),
        }
        if dataset.truth is not None:
            matches = partial(Figure, "matches", (snapshot.filters, dataset))
            figures["filters:matches"] = "Planted features and their matches", matches
        return {name: Printable(*each) for name, each in figures.items()}

    def _histogram(self, kind: str) -> Figure:
        runs, pin = {"this run": getattr(self._snapshot.activity, kind)}, self._read().pin
        return Figure(
            "histogram", (kind, runs | ({f"pinned: {pin.label}": pin.ratios[kind]} if pin else {}))
        )

    def _detail(self) -> Figure:
        snapshot, (unit, example) = self._snapshot, self._chosen
        if unit is None:
            vectors = detail.example_vectors(snapshot, example or 0)
            title = f"Example {example} and its reconstruction"
        else:
            vectors, title = (
                detail.unit_vectors(snapshot, unit),
                f"Unit {unit} and its top examples",
            )
        return Figure("vectors", (*vectors, snapshot.source.dataset, title))

    def _filters(self, snapshot: Snapshot, unit: int | None) -> Frame:
        dataset, units = snapshot.source.dataset, snapshot.code.shape[1]
        silent = snapshot.activity.silent
        title = f"<b>Filters</b> <small>of {_BANK.shown(units, dataset)} of {units} units</small>"
        if match := snapshot.match:
            title = f"<b>{match.recovered} of {len(match.units)} recovered</b>"
        if match and self._view == MATCHES:
            which = f"first {truth.MOST_PAIRS}: " * (len(match.units) > truth.MOST_PAIRS)
            title += f" <small>{which}planted, learnt, |r|</small>"
            frame = truth.matched_pairs(_BANK, snapshot.filters, dataset, match)
        elif self._view == ORIENTATIONS:
            title = f"<b>Filters</b> <small>tinted by orientation</small> {patches.LEGEND}"
            frame = patches.tinted(_BANK, snapshot.filters, dataset, unit)
        else:
            frame = _BANK.frame(snapshot.filters, dataset, [unit], crossed=silent)
        if silent.any() and not (match and self._view == MATCHES):
            title += f" <b>{silent.sum()} {family_of(snapshot.record.recipe).silent}</b>"
        return frame | {"filters.title": parts.html(title)}

    def _gabor(self, snapshot: Snapshot, unit: int) -> dict[str, np.ndarray]:
        if not (dataset := snapshot.source.dataset).are_patches:
            return {}
        moment = snapshot.step // REFIT_AFTER if self._timeline.is_playing else -snapshot.step
        key = (
            unit,
            moment,
            self._timeline.plan.key_at(0 if self._timeline.is_playing else snapshot.step),
        )
        if self._fitted is None or self._fitted[0] != key:
            self._fitted = key, patches.fitted(snapshot.filters[unit], dataset, self._files.gabor)
        return self._fitted[1]

    @property
    def _snapshot(self) -> Snapshot:
        if not self._timeline.moment:
            raise UserError("The data is still being prepared.")
        return self._timeline.snapshots[0]

    @property
    def _is_sampled(self) -> bool:
        return self._read().is_sampled

    @property
    def _states(self) -> tuple[str, str]:
        return family_of(self._timeline.recipes[0]).code_views

    @property
    def _views(self) -> list[str]:
        """The ways to show this data's filters, the usual one first."""
        if (data := self._timeline.plan.data).has_truth:
            return [MATCHES, "filters"]
        return ["filters", ORIENTATIONS] if data.facts.are_patches else ["filters"]

    @property
    def _view(self) -> str:
        chosen, views = self._read(), self._views
        is_for_this = chosen.view_of == self._timeline.plan.data.id and chosen.view in views
        return chosen.view if is_for_this else views[0]

    @property
    def _chosen(self) -> tuple[int | None, int | None]:
        (examples, units), chosen = self._snapshot.code.shape, self._read()
        if chosen.example is None:
            return min(chosen.unit, units - 1), None
        return None, min(chosen.example, examples - 1)

    def _choose(self, **changes: Any) -> None:
        self._write(replace(self._read(), **changes))

    def _choose_unit(self, unit: object) -> None:
        if unit is not None:
            last = self._snapshot.code.shape[1] - 1
            self._choose(unit=whole_number("The unit", unit, 0, last), example=None)

    def _choose_example(self, example: object) -> None:
        if example is not None:
            last = len(self._snapshot.code) - 1
            self._choose(example=whole_number("The example", example, 0, last))

    def _tap_filters(self, place: object) -> None:
        snapshot = self._snapshot
        if self._view == MATCHES and snapshot.match:
            unit = truth.tapped_unit(snapshot.match, *point(place))
        else:
            unit = _BANK.tapped(snapshot.code.shape[1], snapshot.source.dataset, *point(place))
        self._choose_unit(unit)

    def _tap_raster(self, place: object) -> None:
        unit, example = raster.tapped(self._snapshot, *point(place))
        self._choose_unit(unit)
        self._choose_example(example)

    def _toggle_pin(self, _: object) -> None:
        pin = None if self._read().pin else Pin.of(self._snapshot, self._timeline.plan, is_own=True)
        self._choose(pin=pin)
