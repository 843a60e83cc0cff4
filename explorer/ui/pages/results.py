"""The Results page: the full runs' scorecards and figures, with no waiting."""

import json
from collections.abc import Callable
from html import escape
from typing import Any

import panel as pn

from explorer.shipped import shipped
from explorer.ui.controls import toggle
from explorer.ui.hosts import Host
from explorer.ui.links import Link
from explorer.ui.page import Page, Site
from explorer.ui.style import CARD, RULE, pane, text

PAPERS = {"Goh, Thome and Cord": "goh2010", "Sparse-response DBN": "sr-dbn"}
_VERDICTS = {"reproduced": "✓", "partly reproduced": "◐", "not reproduced": "✗"}
_CSS = f"""
table {{ border-collapse: collapse; }}
td, th {{ border-top: 1px solid {RULE}; padding: 6px 12px 6px 0; vertical-align: top; }}
h2 {{ margin: 0.4em 0; }} figure {{ margin: 2em 0; }}
img {{ max-width: 100%; max-height: 80vh; }}"""


class ResultsPage(Page):
    name = "results"
    guide = (
        "Each verdict is computed from our numbers, by the test beside it. "
        "Look for the claims that did not hold."
    )

    def __init__(self, site: Site, host: Host) -> None:
        super().__init__(site, host)
        self._report = text(
            name="report", css=_CSS, styles={**CARD, "padding": "8px 20px"}, margin=(0, 8, 8, 8)
        )
        self._paper = toggle(PAPERS, lambda _: self._show())

    def apply(self, link: Link) -> None:
        self._paper.value = link.choice("paper", PAPERS.values(), "goh2010")
        self._show()

    def link_values(self) -> dict[str, Any]:
        return {"paper": self._paper.value}

    def drawers(self) -> dict[str, Callable[[], list[Any]]]:
        return {"Share": super().drawers()["Share"]}

    def tools(self) -> list[Any]:
        return [self._paper]

    def body(self) -> list[Any]:
        return [pn.Column(pane(self._report), sizing_mode="stretch_width", styles={"flex": "none"})]

    def _show(self) -> None:
        paper = self._paper.value
        card = json.loads(
            (shipped("docs/results") / paper / "scorecard.json").read_text(encoding="utf-8")
        )
        folder = f"{escape(self.site.prefix)}/figures/{paper}"
        rows = "".join(
            f"<tr><td><b>{escape(c['claim'])}</b></td><td>{escape(c['paper'])}</td>"
            f"<td>{escape(c['ours'])}<br><small>Test: "
            f"{escape(c['test'])} {escape(c['tried'])}</small></td>"
            f"<td><b>{_VERDICTS[c['verdict']]}&nbsp;{c['verdict']}</b></td></tr>"
            for c in card["claims"]
        )
        figures = "".join(
            f'<figure><figcaption><b>{escape(caption)}</b> <a href="{folder}/{name}.pdf">PDF</a>, '
            f'<a href="{folder}/{name}.csv">numbers</a></figcaption>'
            f'<img loading="lazy" src="{folder}/{name}.png" alt="{escape(caption)}"></figure>'
            for name, caption in card["figures"].items()
        )
        self._report.text = (
            f"<h2>{escape(card['title'])}</h2><p>{escape(card['data'])} From "
            f"<code>{escape(card['command'])}</code> "
            f"on {escape(card['hardware'])}: {card['minutes']:g} minutes, "
            "added up over the cores.</p>"
            f"<table><tr><th>Claim</th><th>Paper</th><th>Ours</th><th>Verdict</th></tr>{rows}</table>{figures}"
        )
        self.show_link()
