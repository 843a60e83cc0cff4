"""The Results page: the full runs' scorecards and figures, with no waiting."""

from dataclasses import dataclass
from html import escape
from typing import Annotated, Any

from explorer.live.commands import Handlers, one_of
from explorer.live.frames import parts
from explorer.live.frames.parts import Frame
from explorer.live.links import Link
from explorer.live.screens.screen import Screen

PAPERS = {
    "Goh, Thome and Cord": "goh2010",
    "Sparse-response DBN": "sr-dbn",
    "Ours: what sparsity costs": "sparsity-cost",
    "Ours: autoencoders": "autoencoders",
}
_SIGNS = {"reproduced": "✓", "holds": "✓", "partly": "◐", "not settled": "?"}


@dataclass(frozen=True)
class Choices:
    paper: Annotated[str, tuple(PAPERS.values())] = "goh2010"


class ResultsScreen(Screen[Choices]):
    name = "results"
    drawers = ("Share",)
    choices = Choices()

    def follow(self, link: Link) -> None:
        self.choose(paper=link.choice("paper", PAPERS.values(), Choices.paper))

    def link_values(self) -> dict[str, Any]:
        return {"paper": self.choices.paper}

    def handlers(self) -> Handlers:
        return {"paper": lambda name: self.choose(paper=one_of("The paper", name, PAPERS.values()))}

    def pictures(self, everything: bool) -> Frame:
        paper = self.choices.paper
        report = _report(self.services.host.files.scorecard(paper), f"figures/{paper}")
        return {"paper": parts.value(paper), "report": parts.html(report)}


def _verdict(verdict: str) -> str:
    sign = next((sign for start, sign in _SIGNS.items() if verdict.startswith(start)), "✗")
    return f"<b>{sign}&nbsp;{escape(verdict)}</b>"


def _test(claim: dict[str, Any]) -> str:
    """Where only some of a test's parts hold, each is marked."""
    clauses, holds = claim["test"].split("; "), claim["holds"]
    if all(holds) or not any(holds) or len(clauses) != len(holds):
        return escape(claim["test"])
    marked = {True: "✓&nbsp;{}", None: "?&nbsp;{}", False: "<mark><b>✗&nbsp;{}</b></mark>"}
    pairs = zip(holds, clauses, strict=True)
    return "; ".join(marked[held].format(escape(clause)) for held, clause in pairs)


def _report(card: dict[str, Any], folder: str) -> str:
    rows = "".join(
        f"<tr><td><b>{escape(c['claim'])}</b></td><td>{escape(c['paper'])}</td>"
        f"<td>{escape(c['ours'])}<br><small>Test: {_test(c)} {escape(c['tried'])}</small>"
        + (f"<blockquote>{escape(c['cause'])}</blockquote>" if c["cause"] else "")
        + f"</td><td>{_verdict(c['verdict'])}</td></tr>"
        for c in card["claims"]
    )
    figures = "".join(
        f'<figure><figcaption><b>{escape(caption)}</b> <a href="{folder}/{name}.pdf">PDF</a>, '
        f'<a href="{folder}/{name}.csv">numbers</a></figcaption>'
        f'<img loading="lazy" src="{folder}/{name}.png" alt="{escape(caption)}"></figure>'
        for name, caption in card["figures"].items()
    )
    return (
        f"<h2>{escape(card['title'])}</h2><p>{escape(card['data'])} From "
        f"<code>{escape(card['command'])}</code> on {escape(card['hardware'])}: "
        f"{card['minutes']:g} minutes of processor time"
        + (f", with the code of commit {escape(card['commit'])}" if card["commit"] else "")
        + f".</p><p><small>{escape(card['rule'])}</small></p><table><tr><th>Claim</th>"
        f"<th>Paper</th><th>Ours</th><th>Verdict</th></tr>{rows}</table>{figures}"
    )
