"""The Results page: the full runs' scorecards and figures, with no waiting."""

from dataclasses import dataclass
from html import escape
from typing import Annotated, Any

from explorer.lessons.claims import plain_claim
from explorer.live.frames import parts
from explorer.live.frames.parts import Frame
from explorer.live.links import Link
from explorer.live.protocol import Handlers, one_of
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
    """The paper whose results are shown."""

    paper: Annotated[str, tuple(PAPERS.values())] = "goh2010"


class ResultsScreen(Screen[Choices]):
    """The screen that shows one paper's stored scorecard and figures."""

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
        """Return the parts for the menu of papers and the chosen paper's report."""
        paper = self.choices.paper
        report = _report(self.services.host.files.scorecard(paper), f"figures/{paper}")
        return {"paper": parts.value(paper), "report": parts.html(report)}


def _verdict(verdict: str) -> str:
    """Return a claim's verdict as bold HTML, after a sign such as a tick or a cross."""
    sign = next((sign for start, sign in _SIGNS.items() if verdict.startswith(start)), "✗")
    return f"<b>{sign}&nbsp;{escape(verdict)}</b>"


def _test(claim: dict[str, Any]) -> str:
    """Return the HTML of the test by which a claim was judged.

    Where only some of a test's clauses hold, each clause is marked.
    """
    clauses, holds = claim["test"].split("; "), claim["holds"]
    if all(holds) or not any(holds) or len(clauses) != len(holds):
        return escape(claim["test"])
    marked = {True: "✓&nbsp;{}", None: "?&nbsp;{}", False: "<mark><b>✗&nbsp;{}</b></mark>"}
    pairs = zip(holds, clauses, strict=True)
    return "; ".join(marked[held].format(escape(clause)) for held, clause in pairs)


def _claim(claim: dict[str, Any]) -> str:
    """Return a claim's HTML: a plain sentence and the verdict, which unfold into the numbers."""
    facts = {
        "The claim": escape(claim["claim"]),
        "The paper": escape(claim["paper"]),
        "Ours": escape(claim["ours"]),
        "The test": f"{_test(claim)} {escape(claim['tried'])}",
        "Why": escape(claim["cause"]),
    }
    rows = "".join(f"<dt>{name}</dt><dd>{text}</dd>" for name, text in facts.items() if text)
    sentence = escape(plain_claim(claim["claim"]).sentence)
    summary = f"<summary>“{sentence}” {_verdict(claim['verdict'])}</summary>"
    return f"<details>{summary}<dl>{rows}</dl></details>"


def _figure(folder: str, name: str, caption: str) -> str:
    """Return the HTML of a figure, with its caption and links to its PDF and its numbers."""
    return (
        f'<figure><img loading="lazy" src="{folder}/{name}.png" alt="{escape(caption)}">'
        f'<figcaption><small>{escape(caption)} <a href="{folder}/{name}.pdf">PDF</a>, '
        f'<a href="{folder}/{name}.csv">numbers</a></small></figcaption></figure>'
    )


def _report(card: dict[str, Any], folder: str) -> str:
    """Return a scorecard's HTML: each figure beside its claims, then how the runs were made."""
    claims: dict[str, str] = dict.fromkeys([*card["figures"], ""], "")
    for claim in card["claims"]:
        figure = plain_claim(claim["claim"]).figure
        claims[figure if figure in claims else ""] += _claim(claim)
    sections = "".join(
        f"<section>{_figure(folder, name, card['figures'][name]) if name else ''}"
        f"<div>{html}</div></section>"
        for name, html in claims.items()
        if name or html
    )
    commit = f", with the code of commit {escape(card['commit'])}" if card["commit"] else ""
    return (
        f"<h2>{escape(card['title'])}</h2>{sections}<details><summary>How these were made</summary>"
        f"<p>{escape(card['data'])} From <code>{escape(card['command'])}</code> on "
        f"{escape(card['hardware'])}: {card['minutes']:g} minutes of processor time{commit}.</p>"
        f"<p>{escape(card['rule'])}</p></details>"
    )
