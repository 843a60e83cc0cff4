"""The Learn page: a lesson's words as plain HTML, beside the live pictures of its step."""

import json
import re
from collections.abc import Mapping, Sequence
from html import escape

import panel as pn
from panel.viewable import Viewable

from explorer.live.files.lesson import Lesson, Step
from explorer.live.frames.run_plots import NETWORK, PARTS
from explorer.live.screens.learn import BUTTONS, PICTURES, PLAIN_PARTS
from explorer.runs.families import FAMILIES
from explorer.ui.shell.page import menu_html, notice_bar
from explorer.ui.style import PHONE, live_text, lone_card, root, row
from explorer.ui.views.plot import Canvas
from explorer.ui.widgets import INLINE, bare_slider, button, field, holder

_TAPPED = "pixels", "filters", NETWORK, PARTS, PLAIN_PARTS
_PICTURES_CSS = f"""
:host {{ flex-direction: row !important; gap: 6px; min-height: 0; }}
:host > .picture {{ flex: 1 1 0 !important; background: white; }}
{PHONE} {{ :host {{ flex-direction: column !important; }} }}"""
_CONTROLS_CSS = """
:host { display: contents !important; }
:host > .slider { flex: 1 1 17em !important; max-width: 30em; }"""


def learn() -> pn.Column:
    """Return the layout of every picture and control that a step may show."""
    cards = {}
    for name, picture in PICTURES.items():
        canvas = Canvas(name, picture.design)
        if name in _TAPPED:
            canvas.send_taps()
        card = lone_card(live_text(f"{name}.title"), canvas.plot, font_size="inherit")
        cards[name] = pn.Column(card, sizing_mode="stretch_both", margin=0, css_classes=["picture"])
    pictures = holder(
        "pictures.holder", cards, sizing_mode="stretch_both", stylesheets=[_PICTURES_CSS]
    )
    pictures.margin = (0, 8, 6, 8)
    controls = holder("controls.holder", _controls(), stylesheets=[_CONTROLS_CSS])
    progress = live_text("progress", sizing_mode=None, align="center", styles={"width": "11em"})
    playing = row(progress, button("Pause", "play", ems=5.2), margin_left="auto")
    playing.sizing_mode = None
    return root(
        row(controls, playing, padding="0 8px 6px", flex_wrap="wrap", gap="4px 16px"),
        notice_bar(),
        pictures,
        row(live_text("status"), padding="0 8px"),
    )


def _controls() -> dict[str, Viewable]:
    controls: dict[str, Viewable] = {}
    for family in FAMILIES.values():
        for name, setting in family.settings.items():
            if setting.slider:
                label = f"{setting.label}  {setting.slider.title}"
                slider = bare_slider(setting, label, setting.slider.scale)
                slider.css_classes = ["slider"]
                controls[f"{family.name} {name}"] = slider
            elif name in family.menus:
                controls[f"{family.name} {name}"] = field(setting, **INLINE)
        for name, label in BUTTONS.items():
            controls[f"{family.name} {name}"] = button(label, name)
    return controls


def lesson_html(
    lesson: Lesson, routes: Mapping[str, str], stills: Mapping[str, Sequence[str]]
) -> str:
    """Return every step's words, which `static/page/lesson.js` shows one at a time.

    `stills` has, by a step's id, the HTML of pictures to show until the live ones are drawn.
    """
    sections = []
    for number, step in enumerate(lesson.steps):
        command = escape(json.dumps([step.id, step.run, step.shown, step.goes_on]))
        pictures = sum(name in PICTURES for name in step.shown)
        sections.append(
            f'<section data-step="{step.id}" data-command="{command}" data-pictures="{pictures}"'
            f"{' hidden' * bool(number)}><article>"
            f"<small>{escape(lesson.title)}, {number + 1} of {len(lesson.steps)}</small>"
            f'<h1 tabindex="-1">{escape(step.title)}</h1>{_with_routes(step.html, routes)}'
            f'<p><a class="explore-link" href="./?{escape(step.run)}">Open this run in Explore</a>'
            f'</p></article><div class="stills">{"".join(stills.get(step.id, ()))}</div>'
            f"{_turning(lesson.steps, number)}</section>"
        )
    return f"{menu_html('learn', routes)}<lesson-steps>{''.join(sections)}</lesson-steps>"


def _with_routes(html: str, routes: Mapping[str, str]) -> str:
    """Return the HTML with each link to a page's name, such as "compare", led to that page."""
    names = "|".join(routes)
    return re.sub(rf'(?<=<a href=")({names})(?=["?])', lambda name: f".{routes[name[0]]}", html)


def _turning(steps: Sequence[Step], number: int) -> str:
    links = [f'<a href="#{steps[number - 1].id}" rel="prev">Back</a>'] if number else []
    links += [f'<a href="#{step.id}" rel="next">Next</a>' for step in steps[number + 1 :][:1]]
    return f"<footer>{''.join(links)}</footer>"
