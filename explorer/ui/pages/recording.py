"""The Recording page: a spike recording's assemblies, and the three questions that follow."""

import panel as pn
from bokeh.models import BasicTicker, BasicTickFormatter, Column, ColumnDataSource, Div, Scatter

from explorer.live.frames.pages.recording import NULLS
from explorer.live.screens.recording import BUILT_IN, QUESTIONS
from explorer.markup import coloured
from explorer.pictures import HIGHLIGHT, INK, LIFETIME, MODEL_COLOURS, MUTED, SERIES
from explorer.ui.shell.data_drawer import data_drawer
from explorer.ui.shell.page import Page, timeline
from explorer.ui.style import PHONE, card, grid, live_text, panel_card, row, text
from explorer.ui.views.canvas import Canvas
from explorer.ui.views.histogram import KINDS, histogram
from explorer.ui.widgets import button, hideable, holder, select, toggle, typed

_GAP, _PERIODS = "#F6EBC8", {"find": SERIES[3], "test": SERIES[5]}
_NARROW = f"{PHONE} {{ .bk-btn {{ padding-inline: 6px !important; }} }}"
_NULL_MARKERS = "circle", "diamond", "triangle"
_KINDS = (
    "Spike times (a table of times and units, NWB, MATLAB, or a phy folder or its zip), "
    "or counts as bins × units."
)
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


def _title(title: str, detail: str = "") -> Div:
    return text(f"<b>{title}</b> <small>{detail}</small>")


def _assemblies() -> pn.Column:
    window = row(select("Window, which the slider moves through time", "zoom", []))
    own = _title("Recording", "units (rows) × time. Dark is active, and yellow was not recorded.")
    return grid(
        _controls("Which units fire together?", window, timeline(), legend=_LEGEND),
        card("own", own, _raster("own", has_axis=True).plot),
        card(
            "sorted",
            _title("Sorted by assembly", "units in none are black"),
            _raster("sorted").plot,
        ),
        card("activity", _title("Each assembly's activity"), _raster("activity", True).plot),
        *map(_ratios, KINDS),
        card("patterns", live_text("patterns.title", "<b>Patterns</b>"), _raster("patterns").plot),
        wide="""'controls own lifetime' minmax(0, 1fr)
            'controls sorted population' minmax(0, 1.15fr)
            'controls activity patterns' minmax(0, 1fr) / 20em minmax(0, 2.6fr) minmax(0, 1fr)""",
        tablet="""'controls patterns' 400px 'own own' 240px 'sorted sorted' 260px
            'activity activity' 190px 'lifetime population' 180px / repeat(2, minmax(0, 1fr))""",
        phone="""'controls controls' 420px 'own own' 220px 'sorted sorted' 240px
            'activity activity' 190px 'lifetime population' 180px 'patterns patterns' 160px
            / repeat(2, minmax(0, 1fr))""",
    )


def _reactivation() -> pn.Column:
    periods = _raster("periods", has_axis=True)
    for name, colour in _PERIODS.items():
        periods.boxes(name, f"{colour}44", colour, 3)
    periods.add_brush()
    bars = _chart("reactivation", "Strength in the tested period")
    bars.boxes("called", HIGHLIGHT)
    bars.boxes("uncalled", MUTED)
    for null, marker in zip(NULLS, _NULL_MARKERS, strict=True):
        _dots(bars, null, INK, marker, 9, fill_color="white")
    bars.words(align="left", colour=INK, text_font_size="0.85em")
    controls = _controls(
        "Do the assemblies come back?",
        row(typed("Find them in", "find", "0 to 300")),
        row(typed("Test them in", "test", "400 to 600")),
        row(
            text("Next drag:"),
            toggle("marking", {"Find": "find", "Test": "test"}),
            button("Run", "test-periods", primary=True),
            margin_top="6px",
        ),
        legend=f"A {coloured('green', HIGHLIGHT)} bar comes back. The marks are the 95th "
        "percentiles of chance: ○ with units shifted in time, ◇ with the weights shuffled across "
        "units, and △ from a rate that all units share.",
    )
    find, test = (coloured(name, colour) for name, colour in _PERIODS.items())
    how = f"Drag where to {find} assemblies, then where to {test} them. Gaps are yellow."
    return grid(
        controls,
        card("periods", _title("The whole recording", how), periods.plot),
        card("returns", _title("Each assembly's activity"), _raster("returns", True).plot),
        card("reactivation", _title("Reactivation", "assembly (members)"), bars.plot),
        wide="""'controls periods reactivation' minmax(0, 1.3fr)
            'controls returns reactivation' minmax(0, 1fr) / 20em minmax(0, 2fr) minmax(0, 1fr)""",
        tablet="""'periods periods' 240px 'controls reactivation' 480px 'returns returns' 200px
            / repeat(2, minmax(0, 1fr))""",
        phone="""'periods' 220px 'controls' 480px 'reactivation' 380px 'returns' 200px
            / minmax(0, 1fr)""",
    )


def _selectivity() -> pn.Column:
    tuning, intervals = Canvas("tuning"), _chart("selectivity", "Sparseness")
    tuning.set_extent(1.01, 1.06, left=-0.21, top=-0.015)
    tuning.images()
    tuning.words(align="right", text_font_size="0.8em")
    tuning.words("labels", colour=INK)
    # As tall as the other plot's axis, with its labels, so that the two plots' rows line up.
    tuning.plot.update(min_border_top=8, min_border_bottom=44)
    intervals.plot.update(min_border_bottom=44)
    intervals.set_extent(1.02, 1.06, left=-0.02, top=-0.015)
    for name, colour in ("called", LIFETIME), ("uncalled", MUTED):
        intervals.boxes(name, None, colour)
        _dots(intervals, f"{name}.dots", colour)
    controls = _controls(
        "How selective is each unit?",
        legend="Sparseness is 0 for a flat unit, and 1 for one that answers a single stimulus or "
        f"place. Few spikes look sparse by chance, so only {coloured('blue', LIFETIME)} units "
        "beat the test. Lines are 95% intervals.",
    )
    return grid(
        controls,
        card("tuning", _title("Tuning", "units, sparsest first × stimuli or places"), tuning.plot),
        card("selectivity", _title("Sparseness", "of the same units"), intervals.plot),
        wide="'controls tuning selectivity' minmax(0, 1fr) / 20em minmax(0, 1.6fr) minmax(0, 1fr)",
        tablet="""'controls controls' 190px 'tuning selectivity' 520px
            / minmax(0, 1.6fr) minmax(0, 1fr)""",
        phone="'controls' 250px 'tuning' 500px 'selectivity' 500px / minmax(0, 1fr)",
    )


def _population() -> pn.Column:
    active = _chart("active_units", "Units that fire in a bin, K", "log₁₀ P(K)")
    rates = _chart("rates", "Held out", "In the model")
    correlations = _chart("correlations", "Held out", "In the model")
    for (model, colour), marker in zip(
        MODEL_COLOURS.items(), ("x", "square", "circle"), strict=True
    ):
        active.line(model, colour, 2.5)
        _dots(rates, model, colour, marker, 7, fill_alpha=0.5)
        _dots(correlations, model, colour, marker, 4, fill_alpha=0.5)
    _dots(active, "data", INK, size=7)
    rates.line("data", INK, 1)
    correlations.line("data", INK, 1)
    controls = _controls(
        "Does an RBM describe the population?",
        legend="A higher log-likelihood is better. Black is the held-out data: a perfect model "
        "would lie on the dots and the lines.",
    )
    return grid(
        controls,
        card("active_units", _title("How many fire at once"), active.plot),
        card("rates", _title("Each unit's probability of firing"), rates.plot),
        card("correlations", _title("Correlations of pairs"), correlations.plot),
        wide="""'controls active_units rates' minmax(0, 1fr)
            'controls active_units correlations' minmax(0, 1fr) / 20em repeat(2, minmax(0, 1fr))""",
        tablet="""'controls active_units' 340px 'rates correlations' 320px
            / repeat(2, minmax(0, 1fr))""",
        phone="""'controls' 300px 'active_units' 280px 'rates' 280px 'correlations' 280px
            / minmax(0, 1fr)""",
    )


def _raster(name: str, has_axis: bool = False) -> Canvas:
    canvas = Canvas(name)
    if has_axis:
        ticks = BasicTicker(desired_num_ticks=5)
        canvas.add_axis("below", ticker=ticks, formatter=BasicTickFormatter(use_scientific=False))
    canvas.plot.update(min_border_left=4, min_border_right=16, min_border_top=2)
    canvas.images()
    canvas.boxes("gaps", _GAP)
    canvas.words(text_font_size="0.85em")
    return canvas


def _ratios(kind: str) -> Column:
    canvas = histogram(kind)
    canvas.line("shifted_recording", INK, 1.2, line_dash="dashed")
    canvas.line("model", HIGHLIGHT, 2)
    canvas.line("shifted_model", HIGHLIGHT, 1.2, line_dash="dashed")
    return card(kind, text(coloured(f"{kind.capitalize()} ratio", KINDS[kind][0])), canvas.plot)


def _chart(name: str, x_label: str, y_label: str = "") -> Canvas:
    canvas = Canvas(name)
    canvas.add_axis("below", x_label, ticker=BasicTicker(desired_num_ticks=4))
    if y_label:
        canvas.add_axis("left", y_label, ticker=BasicTicker(desired_num_ticks=4))
        canvas.plot.y_range.name = f"{name}.y"
    return canvas


def _dots(
    canvas: Canvas, name: str, colour: str, marker: str = "circle", size: int = 5, **look: object
) -> None:
    source = ColumnDataSource({"x": [], "y": []}, name=f"{canvas.plot.name}.{name}")
    look = {"fill_color": colour, "line_color": colour, **look}
    canvas.plot.add_glyph(source, Scatter(x="x", y="y", marker=marker, size=size, **look))
