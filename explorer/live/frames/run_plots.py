"""The plots of one run. Explore, its Export and `view.plots` all come from RUN_PLOTS."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from explorer.live.history.snapshot import Snapshot
from explorer.pictures.axes import shortened
from explorer.pictures.bank import BANK, ENLARGED, Bank, OrientationBank, Room
from explorer.pictures.curves import CURVES, Curves
from explorer.pictures.detail import DETAIL, ENLARGED_DETAIL, ExampleDetail, UnitDetail
from explorer.pictures.histogram import Histogram, histogram_design, least_ratio
from explorer.pictures.matches import Matches
from explorer.pictures.network import Encoded, Network, SumOfParts
from explorer.pictures.picture import Design, Picture
from explorer.pictures.raster import RASTER, Raster
from explorer.runs.families import family_of
from explorer.runs.recipe import BaseRecipe
from explorer.runs.record import Change

E = TypeVar("E", bound=Encoded)
RASTER_UNITS, TOP_EXAMPLES = 36, 6
# What else can stand in the place of the filters.
MATCHES, ORIENTATIONS, NETWORK, PARTS = "matches", "orientations", "network", "parts"


@dataclass(frozen=True)
class RunView:
    """A run at one step, with what the visitor has chosen to see of it."""

    snapshot: Snapshot
    recipe: BaseRecipe  # of the next update, as the controls show it
    changes: Sequence[Change]
    last_step: int
    unit: int | None  # one of these two is chosen
    example: int | None
    pinned: Mapping[str, Mapping[str, np.ndarray]]  # a pinned run's ratios, by its name and kind
    is_sampled: bool  # the raster shows on or off
    filters_as: str
    shows_examples: bool  # false where a user's own examples and labels must not be seen
    aspect: float  # of the room for the filters
    fits_of: Callable[[int], Mapping[str, np.ndarray]]  # images to show beside a unit's filter
    last_example: int  # the one that was chosen last, which the network and the parts show
    off: Collection[int]  # the parts that are switched off
    enlarged: str  # the name of the enlarged plot, if there is one
    is_narrow: bool  # whether that plot is only as wide as a phone
    page: int  # of the enlarged filters


def filter_bank(snapshot: Snapshot, kind: type[Bank] = Bank) -> Bank:
    """Return a picture of the model's filters, in which silent units are marked."""
    silent, word = snapshot.activity.silent, family_of(snapshot.record.recipe).silent
    return kind(snapshot.filters, snapshot.source.dataset, silent=silent, silent_word=word)


def matches_of(snapshot: Snapshot) -> Matches | None:
    """Return the planted features beside their matches, if any were planted in the data."""
    dataset = snapshot.source.dataset
    if snapshot.match is None or dataset.truth is None:
        return None
    return Matches.of(dataset.truth, snapshot.filters, snapshot.match, dataset.image_shape)


def _encoded(view: RunView, kind: type[E]) -> E:
    """Return a picture of the given kind of how the model encodes the last chosen example."""
    snapshot, source = view.snapshot, view.snapshot.source
    example, code = source.examples[view.last_example], snapshot.code[view.last_example]
    model = snapshot.model
    return kind(
        example,
        code,
        model.on(code),
        model.filters,
        model.decode,
        source.dataset,
        source.are_brightnesses,
    )


def network(view: RunView) -> Network:
    """Return a picture of the network as it responds to the last chosen example."""
    return _encoded(view, Network)


def sum_of_parts(view: RunView) -> SumOfParts:
    """Return a picture of the last chosen example, rebuilt as a sum of the units' parts."""
    return replace(_encoded(view, SumOfParts), off=view.off, aspect=view.aspect)


def _enlarged(room: Room, view: RunView) -> Room:
    """Return an enlarged plot's room, with fewer bars and shorter names on a phone."""
    return replace(room, bar_vectors=4, bars_width=6, letters=26) if view.is_narrow else room


def filters(view: RunView) -> Bank | Matches | Encoded:
    """Return the picture for the filters' plot: the filters, or the view chosen in their place."""
    snapshot = view.snapshot
    if view.filters_as == NETWORK and view.shows_examples:
        return replace(network(view), marked=view.unit)
    if view.filters_as == PARTS and view.shows_examples:
        return sum_of_parts(view)
    if view.filters_as == MATCHES and (matches := matches_of(snapshot)):
        return matches if view.aspect == 1 else replace(matches, aspect=view.aspect)
    bank = filter_bank(snapshot, OrientationBank if view.filters_as == ORIENTATIONS else Bank)
    # Under topography a unit's neighbours are those of a square mosaic.
    aspect = 1 if getattr(snapshot.record.recipe, "topography", 0) else view.aspect
    score = (
        f"{match.recovered} of {len(match.units)} recovered" if (match := snapshot.match) else ""
    )
    room, page = (
        (_enlarged(ENLARGED, view), view.page) if view.enlarged == "filters" else (Room(), 0)
    )
    return replace(
        bank, room=replace(room, aspect=aspect), page=page, marked=[view.unit], score=score
    )


def raster_shades(snapshot: Snapshot, is_sampled: bool = False) -> np.ndarray:
    """Return the raster's shades: the first units' activities on the raster's examples.

    This corner of the code costs a twenty-fifth of the whole. With `is_sampled`, each activity is
    sampled as on or off.
    """
    source, model = snapshot.source, snapshot.model
    inputs = snapshot.below.code[source.raster_order] if snapshot.below else source.raster_examples
    with source.cpu.kernels.threads_for(inputs.size * RASTER_UNITS):
        code = model.encode_first(inputs, RASTER_UNITS)
    if is_sampled:
        draws = np.random.default_rng(snapshot.step).random(code.shape)
        return (draws < model.on(code)).astype(np.float32)
    return model.shades(code)


def raster_of(snapshot: Snapshot, is_sampled: bool = False) -> Raster:
    """Return a snapshot's raster of activities, with the lifetime and population ratios."""
    source, activity = snapshot.source, snapshot.activity
    order, kind = source.raster_order, "held-out" if source.data.is_held_out else "training"
    return Raster(
        raster_shades(snapshot, is_sampled),
        activity.lifetime[:RASTER_UNITS],
        activity.population[order],
        order,
        # A patch's label is only the name of its photograph.
        None if source.labels is None or source.dataset.are_patches else source.labels[order],
        among=f"of {len(activity.population)} {kind}",
    )


def raster(view: RunView) -> Raster:
    """Return the run's raster, with the chosen unit or example marked."""
    whole = raster_of(view.snapshot, view.is_sampled)
    labels = whole.labels if view.shows_examples else None
    return replace(
        whole, labels=labels, chosen_unit=view.unit, chosen_example=view.example, names_margins=True
    )


def detail(view: RunView) -> Picture:
    """Return the close-up of the chosen unit, or else of the chosen example."""
    unit, example = view.unit, view.example or 0
    picture = _example_detail(view, example) if unit is None else _unit_detail(view, unit)
    if view.enlarged == "detail":
        return replace(picture, room=_enlarged(ENLARGED_DETAIL, view))
    return picture


def _unit_detail(view: RunView, unit: int) -> UnitDetail:
    """Return a unit's close-up: its filter, its state and the examples that excite it most."""
    snapshot, source, activity = view.snapshot, view.snapshot.source, view.snapshot.activity
    state = f"lifetime ratio {_ratio(activity.lifetime[unit])}"
    if activity.silent[unit]:
        state = family_of(snapshot.record.recipe).silent
    elif activity.always_on[unit]:
        state = "always on"
    top = np.argsort(-snapshot.code[:, unit], kind="stable")[:TOP_EXAMPLES]
    top = top[(snapshot.code[top, unit] > 0) & view.shows_examples]
    return UnitDetail(
        f"Unit {unit}",
        state,
        np.vstack([snapshot.filters[unit], source.examples[top]]),
        ["weights", *(source.names[example] for example in top)],
        source.dataset,
        source.are_brightnesses,
        view.fits_of(unit),
        "" if source.dataset.image_shape else _label_and_twin(view, unit),
    )


def _label_and_twin(view: RunView, unit: int) -> str:
    """Return a caption with the label that a unit prefers and its twin unit, if it has them."""
    described = view.snapshot.descriptions[unit]
    facts = []
    if described.label is not None and view.shows_examples:
        facts.append(f"prefers {shortened(str(described.label), 14)}")
    if described.twin is not None:
        facts.append(f"twin of {described.twin}")
    return " · ".join(facts)


def _example_detail(view: RunView, example: int) -> ExampleDetail:
    """Return an example's close-up: the example, its reconstruction and its code."""
    snapshot, source = view.snapshot, view.snapshot.source
    own = [] if source.dataset.image_shape else [source.names[example]]
    own += [] if source.labels is None else [str(source.labels[example])]
    about = ", ".join(shortened(each, 20) for each in own if each)
    reconstruction = snapshot.model.decode(snapshot.code[example : example + 1])
    return ExampleDetail(
        f"Example {example}",
        f"population ratio {_ratio(snapshot.activity.population[example])}",
        np.vstack([source.examples[example], reconstruction]),
        ["example", "reconstruction"],
        source.dataset,
        source.are_brightnesses,
        snapshot.model.shades(snapshot.code[example]),
        label=about and f" ({about})",
    )


def _ratio(value: float) -> str:
    """Return an activity ratio as text with two decimals, or "none" for NaN."""
    return "none" if np.isnan(value) else f"{value:.2f}"


def histogram(kind: str, view: RunView) -> Histogram:
    """Return the histogram of "lifetime" or "population" ratios, of this run and any pinned."""
    runs = {"this run": getattr(view.snapshot.activity, kind)}
    runs |= {name: ratios[kind] for name, ratios in view.pinned.items()}
    return Histogram(kind, runs, least_ratio(*view.snapshot.code.shape))


def curves(view: RunView) -> Curves:
    """Return the run's learning curves, with its changes of settings marked."""
    return Curves(view.snapshot.record.history, view.changes, view.last_step)


class RunPlot(NamedTuple):
    """One of a run's plots: its fixed design, and the function that makes its picture."""

    design: Design
    picture: Callable[[RunView], Picture]
    is_quick: bool = False  # it is in every frame. The others wait when the worker is busy.


# The first two fill the page's upper row, and all the others share the lower one.
RUN_PLOTS = {
    "filters": RunPlot(BANK, filters),
    "raster": RunPlot(RASTER, raster, is_quick=True),
    "detail": RunPlot(DETAIL, detail),
    "lifetime": RunPlot(
        histogram_design("lifetime"), partial(histogram, "lifetime"), is_quick=True
    ),
    "population": RunPlot(
        histogram_design("population"), partial(histogram, "population"), is_quick=True
    ),
    "curves": RunPlot(CURVES, curves),
}
TAPPED = ("filters", "raster")  # a click on these chooses what the plot "detail" shows
