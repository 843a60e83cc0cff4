"""Each page's layout and first words, under its screen's name."""

from collections.abc import Callable, Mapping, Sequence

from explorer.live.files.lesson import Lesson
from explorer.live.presets import DIGITS
from explorer.live.screens.explore import introduction
from explorer.runs.families import DEFAULT_FAMILY, FAMILIES
from explorer.ui.pages.algorithm import algorithm
from explorer.ui.pages.compare import compare
from explorer.ui.pages.concepts import concepts
from explorer.ui.pages.deep import deep
from explorer.ui.pages.explore import explore
from explorer.ui.pages.learn import lesson_html
from explorer.ui.pages.map import map_page
from explorer.ui.pages.recording import recording
from explorer.ui.pages.results import results
from explorer.ui.shell.page import Page

# The lesson has none of the usual bars round it, so `learn.py` lays it out whole.
PAGES: dict[str, Callable[[], Page]] = {
    "explore": explore,
    "concepts": concepts,
    "algorithm": algorithm,
    "compare": compare,
    "map": map_page,
    "deep": deep,
    "recording": recording,
    "results": results,
}


def first_words(
    name: str,
    lesson: Lesson,
    routes: Mapping[str, str],
    stills: Mapping[str, Sequence[str]] | None = None,
) -> str:
    """Return the HTML that a page shows at once, before Bokeh and Python have started."""
    if name == "learn":
        return lesson_html(lesson, routes, stills or {})
    if name != "explore":
        return ""
    sentence = introduction(FAMILIES[DEFAULT_FAMILY], DIGITS)
    return (
        f'<p id="introduction"><live-text name="introduction">{sentence}</live-text> New here? '
        f'<a href=".{routes["learn"]}">Take the lesson</a>.</p>'
    )
