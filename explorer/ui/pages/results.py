"""The Results page: the scorecards and their figures."""

from explorer.live.screens.results import PAPERS
from explorer.pictures.colours import RULE
from explorer.ui.shell.page import Page
from explorer.ui.style import CARD, OWN_HEIGHT, PHONE, live_text
from explorer.ui.widgets import toggle

_CSS = f"""
table {{ border-collapse: collapse; }}
td, th {{ border-top: 1px solid {RULE}; padding: 6px 12px 6px 0; vertical-align: top; }}
td {{ overflow-wrap: normal; }} h2 {{ margin: 0.4em 0; }} figure {{ margin: 2em 0; }}
img {{ max-width: 100%; max-height: 80vh; }} mark {{ background: #fff0b3; }}
blockquote {{ margin: 6px 0 0; padding-left: 8px; border-left: 3px solid #e0b000; }}
{PHONE} {{
  th {{ display: none; }} td {{ display: block; border: 0; padding: 2px 0; }}
  tr {{ display: block; border-top: 1px solid {RULE}; padding: 6px 0; }}
  td:nth-child(2)::before {{ content: "Paper: "; }} td:nth-child(3)::before {{ content: "Ours: "; }}
}}"""
_GUIDE = (
    "Each verdict is computed from our numbers, by the test beside it. "
    "Look for the claims that did not hold."
)


def results() -> Page:
    styles = {**CARD, **OWN_HEIGHT, "padding": "8px 20px"}
    report = live_text("report", css=_CSS, styles=styles, margin=(0, 8, 8, 8))
    wrapping = ".bk-btn-group { flex-wrap: wrap; }"
    papers = toggle("paper", PAPERS, stylesheets=[wrapping], styles={"max-width": "100%"})
    return Page("results", _GUIDE, [papers], [report])
