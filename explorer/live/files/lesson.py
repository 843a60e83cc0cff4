"""Reads a lesson: a heading begins a step, whose block says what runs and what is shown."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from explorer.errors import UserError
from explorer.live.links import query
from explorer.live.presets import BUILT_IN, DIGITS, live_recipe
from explorer.live.screens.learn import MOST_PICTURES, PICTURES, controls_of
from explorer.runs.families import DEFAULT_FAMILY, FAMILIES, FAMILY
from explorer.shipped import shipped

OUR_LESSON = Path(__file__).parents[2] / "lessons" / "sparse-coding.md"
GLOSSARY = shipped("docs") / "glossary.md"
MOST_BYTES = 200_000
_FIRST_SHOWN = "filters", "mu"
# With no HTML and no images, a lesson can neither run a script nor ask another host for anything.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).disable("image")


class LessonError(UserError):
    """A lesson has a mistake, at the line that the message quotes."""


@dataclass(frozen=True)
class Step:
    """One step of a lesson: its words, the run's settings, and the pictures and controls shown."""

    id: str  # its address, after the #
    title: str
    html: str
    run: str  # the settings, as a link's query
    shown: tuple[str, ...]  # pictures and controls
    goes_on: bool  # it has no settings of its own, and keeps the run of the step before


class Lesson(NamedTuple):
    title: str
    steps: tuple[Step, ...]


class _Line(NamedTuple):
    """A numbered line of a lesson's file, for error messages to quote."""

    number: int
    text: str

    def mistake(self, problem: str) -> LessonError:
        """Return a LessonError that quotes this line and states the problem."""
        return LessonError(f"line {self.number}, “{self.text.strip()[:100]}”: {problem}")


def read_lesson(path: Path = OUR_LESSON) -> Lesson:
    """Return the lesson in a file, or raise a LessonError that names and quotes the faulty line."""
    if path.stat().st_size > MOST_BYTES:
        raise LessonError(f"{path} is larger than a lesson may be, {MOST_BYTES // 1000} kB.")
    try:
        return parse_lesson(path.read_text(encoding="utf-8-sig"))
    except UnicodeError as error:
        raise LessonError(f"{path} is not text in UTF-8. Save it in that encoding.") from error
    except LessonError as error:
        raise LessonError(f"{path}, {error}") from error


def parse_lesson(text: str) -> Lesson:
    """Return the lesson in some Markdown. A first heading over other ones is the lesson's title."""
    tokens, lines = _MARKDOWN.parse(text), re.split(r"\r\n|\r|\n", text)
    starts = [
        n for n, token in enumerate(tokens) if token.type == "heading_open" and not token.level
    ]
    if not starts:
        raise _Line(1, lines[0]).mistake("A lesson needs a heading, such as “## First step”.")
    sections = [tokens[start:stop] for start, stop in zip(starts, [*starts[1:], None], strict=True)]
    title, preface = "A lesson", tokens[: starts[0]]
    is_titled = len(sections) > 1 and sections[0][0].tag < sections[1][0].tag
    if is_titled and not any(map(_is_block, sections[0])):
        title, preface = _plain_text(sections[0][1]), preface + sections.pop(0)[3:]

    steps: list[Step] = []
    before = Step("", "", "", "", _FIRST_SHOWN, goes_on=True)
    for _, heading, _, *body in sections:
        body, preface = preface + body, []
        step = _with_block(before, body, lines)
        name = _plain_text(heading)
        before = replace(step, id=_free_id(name, steps), title=name, html=_html(body))
        steps.append(before)
    return Lesson(title, tuple(steps))


def slug(words: str) -> str:
    """Return words as the part of an address that follows the #."""
    return "-".join(re.findall(r"[\w⁺⁻]+", words.lower()))[:80]


def _free_id(title: str, steps: Sequence[Step]) -> str:
    """Return an id made from the title, with a number added if an earlier step has that id."""
    taken, base = {step.id for step in steps}, slug(title) or "step"
    ids = (base + f"-{n}" * (n > 1) for n in range(1, len(steps) + 2))
    return next(each for each in ids if each not in taken)


def _plain_text(inline: Token) -> str:
    """Return the text of an inline Markdown token, without its formatting."""
    return "".join(child.content for child in inline.children or ())


def _is_block(token: Token) -> bool:
    """Return whether a token is a step's block of settings: a fence named `explorer`."""
    return token.type == "fence" and token.info.strip().lower() == "explorer"


def _html(body: Sequence[Token]) -> str:
    """Return a step's words as HTML. A block named `formula` is folded until it is clicked."""
    shown = []
    for token in body:
        if token.type == "fence" and token.info.strip().lower() == "formula":
            formula = f'<p class="formula">{escape(token.content.strip())}</p>'
            folded = f"<details><summary>Show the formula</summary>{formula}</details>"
            shown.append(Token("html_block", "", 0, content=folded))
        elif not _is_block(token):
            shown.append(token)
    return _MARKDOWN.renderer.render(shown, _MARKDOWN.options, {})


def _entries(body: Sequence[Token], lines: Sequence[str]) -> dict[str, tuple[str, _Line]]:
    """Return the value and the line of each name in a step's block."""
    entries: dict[str, tuple[str, _Line]] = {}
    for token in body:
        first = token.map[0] + 1 if token.map else 0
        if token.type == "fence" and not _is_block(token) and "show:" in token.content.lower():
            raise _Line(first, lines[first - 1]).mistake("A step's block starts with ```explorer.")
        for number, text in enumerate(token.content.split("\n") * _is_block(token), first + 1):
            name, colon, value = (part.strip().lower() for part in text.partition(":"))
            line = _Line(number, text)
            if text.strip() and not (name and colon and value):
                raise line.mistake("Write a name, a colon and a value, as in “mu: 0.05”.")
            if name in entries:
                raise line.mistake(f"This step has given {name} already.")
            if name:
                entries[name] = value, line
    return entries


def _with_block(before: Step, body: Sequence[Token], lines: Sequence[str]) -> Step:
    """Return the step before, with the run and the pictures that this step's block names."""
    entries = _entries(body, lines)
    show = entries.pop("show", None)
    run = query(_checked_run(entries)) if entries else before.run
    values = dict(each.split("=") for each in run.split("&") if each)
    family, data = FAMILIES[values.get("family", DEFAULT_FAMILY)], values.get("data", DIGITS.id)
    has_images = BUILT_IN[data].facts.are_images
    pictures = [name for name, each in PICTURES.items() if has_images or not each.needs_images]
    offered = [*pictures, *controls_of(family)]
    if show is None:
        shown = [name for name in before.shown if name in offered]
        shown += [] if set(shown) & set(pictures) else ["filters"]
    else:
        shown, line = list(dict.fromkeys(re.findall(r"[^\s,;]+", show[0]))), show[1]
        for name in shown:
            if name not in offered:
                raise line.mistake(f"This run can show {', '.join(offered)}, but not {name}.")
        if not 0 < len(set(shown) & set(pictures)) <= MOST_PICTURES:
            raise line.mistake(f"Show one or two of the pictures {', '.join(pictures)}.")
    return replace(before, run=run, shown=tuple(shown), goes_on=not entries)


def _checked_run(entries: dict[str, tuple[str, _Line]]) -> dict[str, Any]:
    """Return a block's settings, each checked as a link's would be."""
    values: dict[str, Any] = {}
    for name in sorted(entries, key=lambda name: name not in ("data", "family")):
        text, line = entries[name]
        family = FAMILIES[values.get("family", DEFAULT_FAMILY)]
        try:
            if name == "data" and text not in BUILT_IN:
                raise UserError(f"data must be one of {', '.join(BUILT_IN)}.")
            if name == "data":
                values[name] = text
            elif name == "family":
                values[name] = FAMILY.parsed(text)
            else:
                family.recipe.check_names([name])
                values[name] = family.settings[name].parsed(text, on_page=True)
                live_recipe(
                    BUILT_IN[values.get("data", DIGITS.id)], family.name, **family.known(values)
                )
        except UserError as error:
            raise line.mistake(str(error)) from error
    return dict(sorted(values.items()))


def glossary_html() -> str:
    """Return the manual's glossary as a list, in which each term has the id term-…."""
    tokens = _MARKDOWN.parse(GLOSSARY.read_text(encoding="utf-8"))
    tokens = tokens[next(n for n, token in enumerate(tokens) if token.tag == "h2") :]
    for number, token in enumerate(tokens):
        if token.type == "list_item_open":
            term = re.findall(r"\*\*(.+?)\*\*", tokens[number + 2].content)[0]
            token.attrSet("id", f"term-{slug(term)}")
    return _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
