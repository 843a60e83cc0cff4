"""The Algorithm page: one real update in slow motion, then a digit to damage."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import panel as pn

from explorer.engine.metrics import activity_ratio
from explorer.live.presets import GENTLE, live_recipe
from explorer.live.runs import Trace, TracedRun
from explorer.live.snapshot import Frame
from explorer.live.sources import built_in
from explorer.pictures import HIGHLIGHT, brightness_bytes, level_bytes, mosaic, signed_bytes
from explorer.ui.controls import SLIDERS, button, toggle
from explorer.ui.hosts import Host
from explorer.ui.links import Link, recipe_values
from explorer.ui.live_page import LivePage
from explorer.ui.page import Site
from explorer.ui.settings import Settings
from explorer.ui.steering import Steering
from explorer.ui.style import RULE, card, grid, math, panel_card, text
from explorer.ui.views.canvas import Canvas, box, placed
from explorer.ui.views.sketchpad import SHAPE, SWEEPS, Sketchpad

WARM_UP_STEPS = 800
EXAMPLES, UNITS = 12, 24  # the corner of the batch that is drawn
STAGE_SECONDS = 2.5
STAGES = {  # each array's symbol, its equation, and what happens
    "v_pos": (
        "V⁺",
        "a batch of data",
        "Take a batch of digits. These are the first 12 of its 100.",
    ),
    "h_pos": (
        "H⁺",
        "= sigm(b + V⁺W)",
        "Each unit (a row) answers each digit (a column). Dark is active.",
    ),
    "targets": (
        "P",
        "= rank(H⁺)<sup>1/μ − 1</sup>",
        "Rank the answers. Only the strongest get a target near 1.",
    ),
    "s": ("S", "= φP + (1−φ)H⁺ − λH⁺(1−H⁺)", "Blend in the targets, and take off the L1 cost."),
    "v_neg": (
        "V⁻",
        "∼ sigm(c + <i>h</i>Wᵀ), <i>h</i> ∼ H⁺",
        "Sample the units from H⁺, never from S, and reconstruct.",
    ),
    "h_neg": ("H⁻", "= sigm(b + V⁻W)", "The units answer the reconstructions."),
    "delta_w": (
        "ΔW",
        "= ε(⟨V⁺S⟩ − ⟨V⁻H⁻⟩)",
        "Move each filter towards the data that S credits it with, "
        "and away from the reconstructions.",
    ),
}
_WIDE = """'controls v_pos h_pos targets s' minmax(0, 1fr)
    'controls v_neg h_neg delta_w story' minmax(0, 1fr)
    / 20em repeat(4, minmax(0, 1fr))"""
_NARROW = """'controls story story' 290px 'v_pos h_pos targets' 230px 's v_neg h_neg' 230px
    'delta_w delta_w delta_w' 230px / 20em repeat(2, minmax(0, 1fr))"""


class AlgorithmPage(LivePage):
    name = "algorithm"
    guide = "One update shows the engine's own arrays. Move φ and λ: only S and ΔW change."
    hideable = ("mu", "phi", "lam")
    resting = "held still"

    def __init__(self, site: Site, host: Host) -> None:
        self._usual = live_recipe(built_in("digits"), **GENTLE)
        self.settings = Settings.of(self._usual)
        steering = Steering(
            TracedRun(WARM_UP_STEPS, True),
            [self.settings],
            built_in("digits"),
            site.device,
            host,
            site.limits,
        )
        super().__init__(site, host, steering)
        self._canvases = {name: Canvas(name, keep_aspect=True) for name in STAGES}
        self._images = {name: canvas.images() for name, canvas in self._canvases.items()}
        for canvas in self._canvases.values():
            canvas.set_extent(4, 3)
            canvas.boxes("frame", None, RULE).show_rows([box(0, 0, 4, 3)])
        self._cards: dict[str, Any] = {}
        self._story = text(name="story", styles={"font-size": "1.2em"})
        self._stage: int | None = None
        self._slow_turn = 0
        self._slow = button("Slow motion", self._toggle_slow, primary=True, ems=8.5)
        self._sketchpad: Sketchpad | None = None
        self._part = toggle({"One update": "update", "Draw and repair": "draw"}, self._show_part)
        self._parts = pn.Column(sizing_mode="stretch_both", styles={"display": "contents"})
        steering.restart()

    def apply(self, link: Link) -> None:
        self.settings.param.update(
            **link.recipe(self._usual, SLIDERS).differences(self.steering.recipes[0])
        )
        self._part.value = link.choice("part", ("update", "draw"), "update")

    def link_values(self) -> dict[str, Any]:
        return {
            **recipe_values(self.steering.recipes[0], self._usual, SLIDERS),
            "part": self._part.value,
        }

    def tools(self) -> list[Any]:
        *_, progress = super().tools()
        return [
            self._part,
            self._slow,
            button("Next stage", self._next_stage),
            button("Train more", self.task.play),
            progress,
        ]

    def body(self) -> list[Any]:
        self._parts.insert(0, self._update_layout())
        self._light(None)
        self._show_part(self._part.value)
        return [self._parts]

    def _update_layout(self) -> Any:
        for name, (symbol, equation, _) in STAGES.items():
            self._cards[name] = card(
                name, text(math(f"<b>{symbol}</b> {equation}")), self._canvases[name].plot
            )
        controls = panel_card(
            "controls",
            *(self.can_hide(name, self.binder.slider(self.settings, name)) for name in SLIDERS),
        )
        return grid(
            controls, *self._cards.values(), card("story", self._story), wide=_WIDE, narrow=_NARROW
        )

    def _show_part(self, part: str) -> None:
        if not self._cards:  # a link is read before the page is laid out
            return
        if part == "draw" and self._sketchpad is None:
            self._sketchpad = Sketchpad()
            self._parts.append(self._sketchpad.layout())
        for layout, name in zip(self._parts, ("update", "draw"), strict=False):
            layout.css_classes = [] if name == part else ["away"]
        self.stream.redraw()
        self.show_link()

    def _light(self, stage: int | None) -> None:
        """Outline one stage and fade those after it. None shows them all."""
        self._stage = stage
        for number, each in enumerate(self._cards.values()):
            is_ahead = stage is not None and number > stage
            outline = f"3px solid {HIGHLIGHT}" if number == stage else "none"
            each.object.styles = {
                **each.object.styles,
                "opacity": "0.15" if is_ahead else "1",
                "outline": outline,
                "outline-offset": "-3px",
            }
        if stage is None:
            self._story.text = (
                "Press <b>Next stage</b> or <b>Slow motion</b> to walk through one update, "
                "from the data to the change in the weights."
            )
        else:
            symbol, _, story = list(STAGES.values())[stage]
            self._story.text = f"<b>{stage + 1} of {len(STAGES)}: {symbol}</b><br>{story}"

    def _next_stage(self) -> None:
        self._part.value = "update"
        if self._stage == len(STAGES) - 1:
            self.task.step()
        self._light(0 if self._stage is None else (self._stage + 1) % len(STAGES))

    def _toggle_slow(self) -> None:
        self._slow_turn += 1
        turn, starts = self._slow_turn, self._slow.label != "Show all"
        self._slow.label = "Show all" if starts else "Slow motion"

        def tick() -> None:
            if turn == self._slow_turn:
                if self.stream.is_watching:
                    self._next_stage()
                self.host.call_later(STAGE_SECONDS, tick)

        if starts:
            tick()
        else:
            self._light(None)

    def draw(self, frame: Frame, everything: bool) -> None:
        if not everything:
            return
        if self._sketchpad and self._part.value == "draw":
            self._sketchpad.show(frame.snapshots[0])
            return
        for name, layer in self._images.items():
            layer.show_rows([placed(_picture(frame.extra, name), 0, 0, 4, 3)])

    def plates(self) -> dict[str, Callable[[], Any]]:
        from explorer.figures import plates  # loads Matplotlib

        def stage(name: str) -> Any:
            array, symbol = getattr(self.shown().extra, name), STAGES[name][0]
            if name == "delta_w":
                return plates.filters_plate(array, self.steering.dataset, symbol)
            if name.startswith("v"):
                return plates.vectors_plate(
                    array,
                    [f"example {i}" for i in range(len(array))],
                    self.steering.dataset,
                    symbol,
                )
            return plates.raster_plate(array, activity_ratio(array, 0), activity_ratio(array, 1))

        def sketch() -> Any:
            if not (pad := self._sketchpad):
                raise ValueError("Open Draw and repair first.")
            titles = ["drawn", "repaired", *(f"sweep {n}" for n in SWEEPS)]
            pictures = np.vstack([pad.image, pad.repaired, pad.dreamt])
            return plates.vectors_plate(
                pictures, titles, self.steering.dataset, "Drawn, repaired, then dreamt"
            )

        stages = {
            f"Stage {n}: {STAGES[name][0]}": partial(stage, name)
            for n, name in enumerate(STAGES, 1)
        }
        return {**stages, "Drawn and repaired": sketch}


def _picture(trace: Trace, name: str) -> np.ndarray:
    array = getattr(trace, name)[:EXAMPLES]
    if name == "delta_w":
        return mosaic(signed_bytes(array), SHAPE, 4)
    return (
        mosaic(brightness_bytes(array), SHAPE, 4)
        if name.startswith("v")
        else level_bytes(array[:, :UNITS].T)
    )
