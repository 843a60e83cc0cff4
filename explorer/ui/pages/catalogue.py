"""Each page's layout, under its screen's name."""

from collections.abc import Callable

from explorer.ui.pages.algorithm import algorithm
from explorer.ui.pages.compare import compare
from explorer.ui.pages.concepts import concepts
from explorer.ui.pages.deep import deep
from explorer.ui.pages.explore import explore
from explorer.ui.pages.map import map_page
from explorer.ui.pages.recording import recording
from explorer.ui.pages.results import results
from explorer.ui.shell.page import Page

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
