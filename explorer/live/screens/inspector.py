"""The pictures of one run, and what the visitor has chosen in them."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from explorer.data.truth import Match, match_truth
from explorer.engine.metrics import Activity
from explorer.errors import UserError
from explorer.live.commands import Handlers, one_of, point, whole_number
from explorer.live.frames import detail, parts, patches, raster, truth
from explorer.live.frames.bank import Bank
from explorer.live.frames.curves import curves
from explorer.live.frames.histogram import histograms
from explorer.live.frames.parts import Frame
from explorer.live.frames.status import status_line
from explorer.live.screens.screen import Plate
from explorer.live.snapshot import Snapshot
from explorer.live.timeline import Timeline
from explorer.runs.steering import Change

STATES = ("Probabilities", "Sampled")
PLOTS = (
    "Filters",
    "Raster",
    "Lifetime histogram",
    "Population histogram",
    "Learning curves",
    "Chosen unit or example",
)
MATCHES, ORIENTATIONS = "matches", "orientations"
REFIT_AFTER = 500  # steps. A Gabor fit costs as much as dozens of them.
_BANK = Bank("filters")


def match_of(snapshot: Snapshot) -> Match | None:
    planted = snapshot.source.dataset.truth
    return None if planted is None else match_truth(planted, snapshot.filters)


class Inspector:
    def __init__(self) -> None:
        self.pinned: Activity | None = None
        self._unit, self._example = 0, 0
        self._shows_example = False
        self._states, self._view = STATES[0], ("", "")
        self._fitted: tuple[object, dict[str, np.ndarray]] | None = None

    def handlers(self, snapshots: Callable[[], Sequence[Snapshot]]) -> Handlers:
        def with_snapshot(handler: Callable[[Snapshot, object], None], value: object) -> None:
            if not snapshots():
                raise UserError("The data is still being prepared.")
            handler(snapshots()[0], value)

        handlers = {
            "unit": self._choose_unit,
            "example": self._choose_example,
            "filters": self._tap_filters,
            "raster": self._tap_raster,
            "pin": self._toggle_pin,
            "states": self._set_states,
            "view": self._set_view,
        }
        return {name: partial(with_snapshot, handler) for name, handler in handlers.items()}

    def controls(self, snapshots: Sequence[Snapshot]) -> Frame:
        frame: Frame = {
            "pin": {"label": "Unpin" if self.pinned else "Pin"},
            "states": parts.value(self._states),
        }
        for snapshot in snapshots:
            (unit, example), views = self._chosen(snapshot), _views(snapshot)
            frame |= {
                "unit": parts.value(unit),
                "example": parts.value(example),
                "view": parts.value(self._view_of(snapshot), views) | parts.visible(views[1:]),
            }
        return frame

    def glance(self, snapshot: Snapshot) -> Frame:
        return raster.raster_image("raster", snapshot, self._states == STATES[1])

    def frame(self, snapshot: Snapshot, timeline: Timeline, everything: bool) -> Frame:
        frame = raster.raster("raster", snapshot, self._states == STATES[1])
        frame |= histograms(snapshot.activity, self.pinned)
        if not everything:
            return frame
        unit, example = self._chosen(snapshot)
        count, units = snapshot.code.shape
        kind = "held-out" if snapshot.source.is_held_out else "training"
        title = (
            f"<b>Activations</b> <small>{min(units, raster.RASTER_UNITS)} units (rows) × "
            f"{len(snapshot.source.raster_order)} of {count} {kind} examples (columns). "
            "Dark is active.</small>"
        )
        return (
            frame
            | self._filters(snapshot, unit)
            | raster.raster_notes("raster", snapshot, unit, example)
            | (
                detail.example_detail(snapshot, example or 0)
                if unit is None
                else self._unit_detail(snapshot, unit, timeline)
            )
            | curves(snapshot, timeline.plan.changes, timeline.end)
            | {
                "raster.title": parts.html(title),
                "status": parts.html(status_line(snapshot, timeline.recipes[0])),
            }
        )

    def plots(self, snapshots: Sequence[Snapshot]) -> Sequence[str]:
        has_truth = snapshots and snapshots[0].source.dataset.truth is not None
        return (*PLOTS, "Planted features and their matches") if has_truth else PLOTS

    def plate(self, plot: str, snapshot: Snapshot, changes: Sequence[Change]) -> Plate:
        from explorer.figures import plates, recovery

        dataset, (unit, example) = snapshot.source.dataset, self._chosen(snapshot)
        match plot.split()[0]:
            case "Filters":
                return plates.filters_plate(snapshot.filters, dataset)
            case "Raster":
                return plates.raster_plate(*raster.shown_code(snapshot, self._states == STATES[1]))
            case "Lifetime" | "Population" as kind:
                pinned = {"pinned": self.pinned} if self.pinned else {}
                return plates.histogram_plate(
                    kind.lower(), {"this run": snapshot.activity} | pinned
                )
            case "Learning":
                return plates.curves_plate(snapshot.record.history, changes)
            case "Planted":
                planted = np.asarray(dataset.truth)
                found = {"learnt": recovery.matches(planted, snapshot.filters)}
                return recovery.recovery_plate(planted, found, dataset.image_shape)
        if unit is not None:
            vectors = detail.unit_vectors(snapshot, unit)
            return plates.vectors_plate(*vectors, dataset, f"Unit {unit} and its top examples")
        vectors = detail.example_vectors(snapshot, example or 0)
        return plates.vectors_plate(*vectors, dataset, f"Example {example} and its reconstruction")

    def _filters(self, snapshot: Snapshot, unit: int | None) -> Frame:
        dataset, units = snapshot.source.dataset, snapshot.code.shape[1]
        title = f"<b>Filters</b> <small>of {_BANK.shown(units, dataset)} of {units} units</small>"
        if match := match_of(snapshot):
            title = f"<b>{match.recovered} of {len(match.units)} recovered</b>"
        if match and self._view_of(snapshot) == MATCHES:
            title += " <small>planted, learnt, |r|</small>"
            frame = truth.matched_pairs(_BANK, snapshot.filters, dataset, match)
        elif self._view_of(snapshot) == ORIENTATIONS:
            title = f"<b>Filters</b> <small>tinted by orientation</small> {patches.LEGEND}"
            frame = patches.tinted(_BANK, snapshot.filters, dataset, unit)
        else:
            frame = _BANK.frame(snapshot.filters, dataset, [unit])
        return frame | {"filters.title": parts.html(title)}

    def _unit_detail(self, snapshot: Snapshot, unit: int, timeline: Timeline) -> Frame:
        if not snapshot.source.dataset.are_patches:
            return detail.unit_detail(snapshot, unit)
        moment = snapshot.step // REFIT_AFTER if timeline.is_playing else -snapshot.step
        key = unit, moment, timeline.plan.legs[0].key
        if self._fitted is None or self._fitted[0] != key:
            self._fitted = key, patches.fitted(snapshot.filters[unit], snapshot.source.dataset)
        return detail.unit_detail(snapshot, unit, self._fitted[1])

    def _view_of(self, snapshot: Snapshot) -> str:
        """A choice holds only for the data that it was made on."""
        view, data = self._view
        return view if data == snapshot.source.fingerprint else _views(snapshot)[0]

    def _chosen(self, snapshot: Snapshot) -> tuple[int | None, int | None]:
        examples, units = snapshot.code.shape
        if self._shows_example:
            return None, min(self._example, examples - 1)
        return min(self._unit, units - 1), None

    def _choose_unit(self, snapshot: Snapshot, unit: object) -> None:
        if unit is not None:
            self._unit = whole_number("The unit", unit, 0, snapshot.code.shape[1] - 1)
            self._shows_example = False

    def _choose_example(self, snapshot: Snapshot, example: object) -> None:
        if example is not None:
            self._example = whole_number("The example", example, 0, len(snapshot.code) - 1)
            self._shows_example = True

    def _tap_filters(self, snapshot: Snapshot, place: object) -> None:
        if self._view_of(snapshot) == MATCHES and (match := match_of(snapshot)):
            unit = truth.tapped_unit(match, *point(place))
        else:
            unit = _BANK.tapped(snapshot.code.shape[1], snapshot.source.dataset, *point(place))
        self._choose_unit(snapshot, unit)

    def _tap_raster(self, snapshot: Snapshot, place: object) -> None:
        unit, example = raster.tapped(snapshot, *point(place))
        self._choose_unit(snapshot, unit)
        self._choose_example(snapshot, example)

    def _toggle_pin(self, snapshot: Snapshot, _: object) -> None:
        self.pinned = None if self.pinned else snapshot.activity

    def _set_states(self, _: Snapshot, states: object) -> None:
        self._states = one_of("The raster", states, STATES)

    def _set_view(self, snapshot: Snapshot, view: object) -> None:
        self._view = one_of("The view", view, _views(snapshot)), snapshot.source.fingerprint


def _views(snapshot: Snapshot) -> list[str]:
    """The ways to show this data's filters, the usual one first."""
    dataset = snapshot.source.dataset
    if dataset.truth is not None:
        return [MATCHES, "filters"]
    return ["filters", ORIENTATIONS] if dataset.are_patches else ["filters"]
