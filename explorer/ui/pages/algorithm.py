"""The Algorithm page: one real update in slow motion, then a digit to damage."""

from typing import Any

import panel as pn

from explorer.lessons.demonstrations import STAGES
from explorer.live.screens.algorithm import PARTS, SLIDERS
from explorer.live.screens.components.sketchpad import TOOLS
from explorer.markup import coloured, math
from explorer.pictures.colours import LOWERED, RAISED
from explorer.pictures.gallery import FRAMED
from explorer.runs.families.rbm import Recipe
from explorer.ui.shell.page import IN_VIEW, Page, progress
from explorer.ui.style import DOCK, PHONE, TOOLBAR, card, grid, live_text, panel_card, row, text
from explorer.ui.views.plot import Canvas
from explorer.ui.widgets import button, hideable, holder, slider, toggle

_ACTIONS = ("Another digit", "Erase a band", "Add speckle", "Clear", "Dream again")
_S_KEY = f"{coloured('Above', RAISED)} or {coloured('below', LOWERED)} H⁺. Grey is the same."
# The words stay in view while each stage's card is brought up under them.
_STORY_CSS = f"{PHONE} {{ :host {{ position: sticky !important; top: {TOOLBAR}; z-index: 3; }} }}"
_NOTE = (
    "<p>Erased pixels are grey. The model fills them in by feeding its own guesses back.</p>"
    "This sparse model's dreams fade to a blur, the picture with no unit on. "
    "Under <b>Dream</b> is a model that was trained to generate."
)
_DREAM_NOTE = (
    "<p>Each chain starts from a real digit. A <b>sweep</b> samples the hidden units from the "
    "picture, and then the picture from them.</p><p>This model has no bias. It learnt with "
    "persistent chains, a centred gradient and a rate that fell to 0.</p>"
)


def algorithm() -> Page:
    tools = [
        toggle("part", PARTS),
        button("Slow motion", "slow", primary=True, ems=8.5, css_classes=[IN_VIEW]),
        button("Next stage", "next-stage", css_classes=[IN_VIEW]),
        button("Train more", "play", value="more"),
        button("Restart", "restart"),
        progress(),
    ]
    parts = {"update": _one_update(), "draw": _sketchpad(), "dream": _dreams()}
    body = holder("part.holder", parts, sizing_mode="stretch_both", styles={"display": "contents"})
    return Page("algorithm", "", tools, [body])


def _one_update() -> pn.Column:
    stages = (
        card(
            name,
            text(math(f"<b>{symbol}</b> {equation}")),
            *[text(f"<small>{_S_KEY}</small>")] * (name == "s"),
            Canvas(name, FRAMED).plot,
            name=f"{name}.card",
        )
        for name, (symbol, equation, _) in STAGES.items()
    )
    story = card("story", live_text("story", styles={"font-size": "1.2em"}))
    story.stylesheets = [*story.stylesheets, _STORY_CSS]
    return grid(
        panel_card(
            "controls",
            *(hideable(name, slider(Recipe.settings()[name])) for name in SLIDERS),
            is_docked=True,
        ),
        *stages,
        story,
        wide="""'controls v_pos h_pos targets s' minmax(0, 1fr)
            'controls v_neg h_neg delta_w story' minmax(0, 1fr) / 20em repeat(4, minmax(0, 1fr))""",
        tablet="""'controls story' 290px 'v_pos h_pos' 260px 'targets s' 260px 'v_neg h_neg' 260px
            'delta_w delta_w' 260px / repeat(2, minmax(0, 1fr))""",
        phone=f"""'story story' 100px 'v_pos h_pos' 170px 'targets s' 180px 'v_neg h_neg' 180px
            'delta_w delta_w' 200px 'controls controls' {DOCK} / repeat(2, minmax(0, 1fr))""",
    )


def _dreams() -> pn.Column:
    again = button("Start from other digits", "dream-again", sizing_mode="stretch_width")
    return grid(
        panel_card("controls", text(_DREAM_NOTE), again),
        Canvas("starts", FRAMED).in_card("<b>Where the chains began</b>"),
        Canvas("chains", FRAMED).in_card(),
        wide="'controls starts chains' minmax(0, 1fr) / 20em minmax(0, 1fr) minmax(0, 2fr)",
        tablet="'chains chains' 520px 'controls starts' 300px / repeat(2, minmax(0, 1fr))",
        phone="'chains' 290px 'starts' 290px 'controls' 200px / minmax(0, 1fr)",
    )


def _sketchpad() -> pn.Column:
    look: dict[str, Any] = {"sizing_mode": "stretch_width", "margin": (3, 0)}
    actions = [button(action, action, **look) for action in _ACTIONS]
    for action in actions:  # on a phone, the result is below the drawing
        shown = "dream" if action.label == "Dream again" else "repaired"
        action.js_on_click(code=f'explorer.reveal("{shown}")')
    tools = panel_card(
        "controls",
        live_text("fault"),
        row(text("Drag with the"), toggle("tool", TOOLS)),
        *actions,
        text(f"<small>{_NOTE}</small>"),
        is_docked=True,
    )
    return grid(
        tools,
        Canvas("sketch", FRAMED)
        .send_taps()
        .add_brush()
        .in_card("<b>Your digit</b> <small>draw here</small>"),
        Canvas("code", FRAMED).in_card("<b>Encoded</b> <small>each square is a unit</small>"),
        Canvas("repaired", FRAMED).in_card("<b>Repaired</b> <small>the reconstruction</small>"),
        Canvas("dream", FRAMED).in_card(
            "<b>Dreaming on</b> <small>after this many Gibbs sweeps</small>"
        ),
        wide="""'controls sketch code repaired' minmax(0, 1.7fr)
            'controls dream dream dream' minmax(0, 1fr) / 20em repeat(3, minmax(0, 1fr))""",
        tablet="""'controls sketch' 380px 'code repaired' 340px 'dream dream' 150px
            / repeat(2, minmax(0, 1fr))""",
        phone=f"""'sketch sketch' 290px 'code repaired' 210px 'dream dream' 100px
            'controls controls' {DOCK} / repeat(2, minmax(0, 1fr))""",
    )
