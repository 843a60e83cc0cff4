"""The Results page: the scorecards and their figures."""

from explorer.live.screens.results import PAPERS
from explorer.pictures.colours import RULE
from explorer.ui.shell.page import Page
from explorer.ui.style import CARD, OWN_HEIGHT, TABLET, live_text
from explorer.ui.widgets import toggle

_CSS = f"""
h2 {{ margin: 0.4em 0; }} mark {{ background: #fff0b3; }}
section {{ display: flex; gap: 8px 24px; padding: 12px 0; border-top: 1px solid {RULE}; }}
section > div {{ flex: 2 1 0; }} figure {{ flex: 3 1 0; margin: 0; }}
img {{ max-width: 100%; max-height: 60vh; }}
summary {{ padding: 6px 0; font-size: 1.15em; cursor: pointer; }}
dl {{ margin: 0 0 8px 1em; }} dt {{ font-weight: bold; }} dd {{ margin: 0 0 6px; }}
{TABLET} {{ section {{ display: block; }} }}"""
_GUIDE = "Each claim has a verdict that is computed from our own runs. Click it for the numbers."


def results() -> Page:
    styles = {**CARD, **OWN_HEIGHT, "padding": "8px 20px"}
    report = live_text("report", css=_CSS, styles=styles, margin=(0, 8, 8, 8))
    wrapping = ".bk-btn-group { flex-wrap: wrap; }"
    papers = toggle("paper", PAPERS, stylesheets=[wrapping], styles={"max-width": "100%"})
    return Page("results", _GUIDE, [papers], [report])
