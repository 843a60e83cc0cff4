"""The Recording page: a spike recording's assemblies, and the three questions that follow."""

import panel as pn
from bokeh.models import Column

from explorer.live.frames.answer import RECORDING_PLOTS
from explorer.live.screens.recording import BUILT_IN, PERIODS, QUESTIONS
from explorer.markup import coloured
from explorer.pictures.colours import HIGHLIGHT, LIFETIME, MODEL_COLOURS
from explorer.pictures.recordings.timeline import PERIOD_COLOURS
from explorer.recordings.population import MODEL_NAMES
from explorer.ui.shell.drawers import data_drawer
from explorer.ui.shell.page import Page, timeline
from explorer.ui.style import PHONE, grid, live_text, panel_card, row, text
from explorer.ui.views.plot import AXIS_BORDER, Canvas
from explorer.ui.widgets import button, hideable, holder, select, toggle, typed

_TIGHT = ".bk-btn { padding-inline: 6px !important; }"
_NARROW = f"{PHONE} {{ {_TIGHT} }}"
_TABLE_CSS = """
live-text { overflow-x: auto; } table { border-collapse: collapse; }
th, td { padding: 0 1em 0 0; white-space: nowrap; }
td:last-child { white-space: normal; min-width: 14em; }
"""
_KINDS = (
    "Spike times (a table of times and units, NWB, MATLAB, or a phy folder or its zip), "
    "or counts as bins × units. For selectivity, add a table of times and positions."
)
_MODELS = ", ".join(coloured(MODEL_NAMES[name], ink) for name, ink in MODEL_COLOURS.items())
_LEGEND = (
    f"In the histograms, bars are the recording and the {coloured('green line', HIGHLIGHT)} "
    "is an RBM's code. Dashed lines are the same with each unit shifted in time, which leaves a "
    "unit's own ratio as it was."
)


def recording() -> Page:
    views = _assemblies(), _reactivation(), _selectivity(), _population()
    body = holder(
        "question.holder",
        dict(zip(QUESTIONS, views, strict=True)),
        sizing_mode="stretch_both",
        styles={"display": "contents"},
    )
    questions = toggle(
        "question", {name.capitalize(): name for name in QUESTIONS}, stylesheets=[_NARROW]
    )
    drawer = data_drawer(_KINDS, "Analyse this", has_scaling=False)
    guide = "Choose a question. Export has its figure and numbers."
    return Page("recording", guide, [questions], [body], {"Your data": drawer})


def _controls(question: str, *more: pn.viewable.Viewable, legend: str) -> pn.Column:
    data = hideable("data", select("Data", "data", list(BUILT_IN)))
    report = live_text("report", margin=(8, 0, 0, 0))
    heading = text(f"<b>{question}</b>")
    return panel_card(
        "controls", heading, row(data), *more, report, text(f"<small>{legend}</small>")
    )


def _answer() -> pn.Column:
    return panel_card("answer", live_text("answer", css=_TABLE_CSS))


def _canvas(name: str) -> Canvas:
    return Canvas(name, RECORDING_PLOTS[name])


def _cards(*names: str) -> list[Column]:
    return [_canvas(name).in_card() for name in names]


def _assemblies() -> pn.Column:
    window = row(select("Window of time", "zoom", []))
    sorted_units = _canvas("sorted")  # it has no axis, but must be as wide as the plots round it
    sorted_units.plot.update(min_border_left=AXIS_BORDER, min_border_right=AXIS_BORDER)
    return grid(
        _controls("Which units fire together?", window, timeline(), legend=_LEGEND),
        _canvas("own").in_card(),
        sorted_units.in_card(),
        *_cards("activity", "lifetime", "population", "patterns"),
        _answer(),
        wide="""'controls own lifetime' minmax(0, 0.95fr)
            'controls sorted population' minmax(0, 1.15fr)
            'controls activity patterns' minmax(0, 1.15fr)
            'controls answer patterns' minmax(0, 0.85fr)
            / 20em minmax(0, 2.6fr) minmax(0, 1fr)""",
        tablet="""'controls patterns' 400px 'answer answer' 200px 'own own' 240px
            'sorted sorted' 260px 'activity activity' 190px 'lifetime population' 180px
            / repeat(2, minmax(0, 1fr))""",
        phone="""'controls controls' 420px 'own own' 220px 'sorted sorted' 240px
            'answer answer' 200px 'activity activity' 190px 'lifetime population' 180px
            'patterns patterns' 160px / repeat(2, minmax(0, 1fr))""",
    )


def _reactivation() -> pn.Column:
    controls = _controls(
        "Are the assemblies present in rest?",
        row(typed("Find them in", "find", "0 to 300")),
        row(typed("Test them in", "test", "400 to 600")),
        row(typed("Rest before the task", "before", "none")),
        row(
            text("Drag:", sizing_mode=None),
            toggle("marking", {name.title(): name for name in PERIODS}, stylesheets=[_TIGHT]),
            button("Run", "test-periods", primary=True),
            margin_top="6px",
        ),
        legend=f"A {coloured('green', HIGHLIGHT)} bar passes every test. The marks are the 95th "
        "percentiles of chance: ○ with units shifted in time, ◇ with the weights shuffled across "
        "units, △ from a rate that all units share, and □ from the rest before the task.",
    )
    find, test, _ = (coloured(name, colour) for name, colour in PERIOD_COLOURS.items())
    how = f"Drag where to {find} assemblies, then where to {test} them. Gaps are yellow."
    return grid(
        controls,
        _canvas("periods").add_brush().in_card(f"<b>The whole recording</b> <small>{how}</small>"),
        *_cards("returns", "reactivation"),
        _answer(),
        wide="""'controls periods reactivation' minmax(0, 1.3fr)
            'controls returns reactivation' minmax(0, 1fr)
            'controls answer answer' minmax(0, 1.15fr) / 20em minmax(0, 2fr) minmax(0, 1fr)""",
        tablet="""'periods periods' 240px 'controls reactivation' 560px 'answer answer' 200px
            'returns returns' 200px / repeat(2, minmax(0, 1fr))""",
        phone="""'periods' 220px 'controls' 560px 'answer' 200px 'reactivation' 380px
            'returns' 200px / minmax(0, 1fr)""",
    )


def _selectivity() -> pn.Column:
    controls = _controls(
        "How selective is each unit?",
        legend="Sparseness is 0 for a flat unit, and 1 for one that answers a single stimulus or "
        f"place. Few spikes look sparse by chance, so only {coloured('blue', LIFETIME)} units "
        "beat the test. Lines are 95% intervals.",
    )
    return grid(
        controls,
        *_cards("tuning", "selectivity"),
        wide="'controls tuning selectivity' minmax(0, 1fr) / 20em minmax(0, 1.6fr) minmax(0, 1fr)",
        tablet="""'controls controls' 190px 'tuning selectivity' 520px
            / minmax(0, 1.6fr) minmax(0, 1fr)""",
        phone="'controls' 250px 'tuning' 500px 'selectivity' 500px / minmax(0, 1fr)",
    )


def _population() -> pn.Column:
    controls = _controls(
        "Does an RBM describe the population?",
        legend=f"The colours are {_MODELS}. A higher score is better. Black is the held-out data: "
        "a perfect model would lie on the dots and the lines.",
    )
    return grid(
        controls,
        *_cards("active_units", "rates", "correlations"),
        wide="""'controls active_units rates' minmax(0, 1fr)
            'controls active_units correlations' minmax(0, 1fr) / 20em repeat(2, minmax(0, 1fr))""",
        tablet="""'controls active_units' 340px 'rates correlations' 320px
            / repeat(2, minmax(0, 1fr))""",
        phone="""'controls' 300px 'active_units' 280px 'rates' 280px 'correlations' 280px
            / minmax(0, 1fr)""",
    )
