"""The site's pages: the served ones, with a word wherever the installed program is needed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import panel as pn

from explorer.live.browser.files import INSTALLED
from explorer.live.files.lesson import Lesson
from explorer.live.screens.catalogue import ROUTES
from explorer.ui.pages.catalogue import PAGES, first_words
from explorer.ui.pages.learn import learn
from explorer.ui.shell.document import Scripts, html
from explorer.ui.shell.drawers import export_drawer
from explorer.ui.shell.page import layout, page_menu
from explorer.ui.style import CARD, OWN_HEIGHT, root, row, text

SCRIPTS = Scripts("worker", is_inline=False)
_ROUTES = {name: route if route == "/" else f"{route}.html" for name, route in ROUTES.items()}
_ROUTES["install"] = "/install.html"
_DATA = (
    "A table (CSV, TSV), an array (npy, npz) or a saved .rbm model. It never leaves this browser. "
    f"Other formats, and images, need {INSTALLED}."
)
_EXPORT = f"<small>PDF, GIF and the Gabor fit of a filter need {INSTALLED}.</small>"
_RECORDING = """<h2>Recordings need the installed program</h2>
<p>This page analyses a spike recording, with libraries that this site does not have.
<a href="./install.html">Install the program</a>, and choose <b>Recording</b> there.</p>
<p>Or write the figures and tables straight to a folder:</p>
<pre>rbm-explorer assemblies spikes.csv
rbm-explorer sparseness spikes.csv
rbm-explorer population spikes.csv</pre>"""
_INSTALL = """<h2>Install the program</h2>
<p>It has all that this site has, and is faster. It also reads more kinds of file, analyses spike
recordings, and makes figures for print. You need Python 3.11 or later.</p>
<p>Download <a href="./{wheel}" download>{wheel}</a>.
In a terminal, in the folder where it is, run:</p>
<pre>python -m pip install {wheel}
rbm-explorer serve</pre>"""
# The links of `serve` have no ".html". Every plain server takes such an address for a folder's.
_ONWARD = """<!DOCTYPE html>
<script>location.replace("..{}" + location.search + location.hash)</script>"""


def pages(
    manifest: dict[str, object], lesson: Lesson, stills: Mapping[str, Sequence[str]], wheel: str
) -> dict[str, str]:
    """Return the pages by their files' names. `manifest` is for `transports/worker.js`."""
    explanations = {"recording": _RECORDING, "install": _INSTALL.format(wheel=wheel)}
    documents, manifest = {}, manifest | {"pages": [f".{route}" for route in _ROUTES.values()]}
    for name, route in _ROUTES.items():
        needs_python = name not in explanations
        documents[route.removeprefix("/") or "index.html"] = html(
            _page(name) if needs_python else _explanation(name, explanations[name]),
            f"{name.capitalize()} · RBM explorer",
            SCRIPTS.tags(manifest),
            name=name * needs_python,
            words=first_words(name, lesson, _ROUTES, stills),
        )
        if route != "/":
            documents[f"{name}/index.html"] = _ONWARD.format(route)
    return documents


def _page(name: str) -> pn.Column:
    if name == "learn":
        return learn()
    page = PAGES[name]()
    drawers = {**page.drawers}
    drawers["Export"] = [*drawers.get("Export", export_drawer()), text(_EXPORT)]
    if "Your data" in drawers:  # it starts by saying what may be dropped
        drawers["Your data"] = [text(_DATA), *drawers["Your data"][1:]]
    return layout(replace(page, drawers=drawers), is_served=True, routes=_ROUTES)


def _explanation(name: str, words: str) -> pn.Column:
    styles = {**CARD, **OWN_HEIGHT, "padding": "8px 20px"}
    return root(
        row(page_menu(name, _ROUTES), padding="3px 8px"),
        text(words, "pre { white-space: pre-wrap; }", styles=styles, margin=(0, 8, 8, 8)),
    )
