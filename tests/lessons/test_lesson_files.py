"""A lecturer's own lesson: what it may look like, and how its mistakes are named."""

import re

import pytest

from explorer.cli import main
from explorer.lessons.claims import plain_claim
from explorer.live.files.installed import InstalledFiles
from explorer.live.files.lesson import (
    OUR_LESSON,
    LessonError,
    glossary_html,
    parse_lesson,
    read_lesson,
    slug,
)
from explorer.live.screens.catalogue import ROUTES
from explorer.live.screens.results import PAPERS
from explorer.ui.pages.learn import lesson_html

LESSON = """# Why sparse codes find strokes

## Ask for fewer active units

Each digit gets about five units.

```explorer
data: digits
mu: 0.03
show: filters, lifetime, mu
```

## Look again

It goes on.

## Look again

```explorer
show: raster
```
"""


def test_a_step_with_no_settings_goes_on_with_the_run_before_it():
    title, steps = parse_lesson(LESSON)
    assert title == "Why sparse codes find strokes"
    assert [step.id for step in steps] == [
        "ask-for-fewer-active-units",
        "look-again",
        "look-again-2",
    ]
    assert {step.run for step in steps} == {"data=digits&mu=0.03"}
    assert [step.goes_on for step in steps] == [False, True, True]
    assert [step.shown for step in steps] == [("filters", "lifetime", "mu")] * 2 + [("raster",)]
    assert steps[0].html == "<p>Each digit gets about five units.</p>\n"


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff" + LESSON.replace("\n", "\r\n"),
        LESSON.replace("mu: 0.03", "\n  MU :0,03 ").replace("```explorer", "``` Explorer"),
        LESSON.replace("filters, lifetime, mu", "Filters lifetime;mu,").replace("```", "~~~"),
    ],
)
def test_a_lesson_as_people_save_it_is_the_same_lesson(typed, tmp_path):
    (path := tmp_path / "mine.md").write_bytes(typed.encode())
    assert read_lesson(path) == parse_lesson(LESSON)


@pytest.mark.parametrize(
    ("right", "wrong", "number", "cause"),
    [
        ("mu: 0.03", "mu: 3", 9, "from 0.001 to 0.5"),
        ("mu: 0.03", "moo: 0.03", 9, "no setting 'moo'"),
        ("mu: 0.03", "mu = 0.03", 9, "a colon"),
        ("mu: 0.03", "data: bars", 9, "already"),
        ("data: digits", "data: faces", 8, "one of digits"),
        ("show: raster", "show: rasta", 20, "not rasta"),
        ("show: raster", "show: raster, filters, unit", 20, "one or two"),
        ("show: raster", "show: mu", 20, "one or two"),
        ("```explorer", "```explore", 7, "starts with"),
    ],
)
def test_a_mistake_is_named_with_its_line(right, wrong, number, cause):
    with pytest.raises(LessonError, match=f"line {number}, “{wrong}”: .*{cause}"):
        parse_lesson(LESSON.replace(right, wrong, 1))


@pytest.mark.parametrize("command", [["serve", "--no-browser"], ["site", "out"]])
def test_a_command_refuses_a_faulty_lesson_before_it_does_anything(
    command, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.md").write_text(LESSON.replace("0.03", "3"))
    assert main([*command, "--lesson", "mine.md"]) != 0
    assert "mine.md, line 9, “mu: 3”" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_html_in_a_lesson_stays_text_and_nothing_is_fetched():
    hostile = '<img src=x onerror="alert(1)">'
    text = (
        f"# {hostile}\n## {hostile}\n{hostile} [a](javascript:alert(1)) ![b](http://example.org/b)"
    )
    html = lesson_html(parse_lesson(f"{text}\n```formula\n{hostile}\n```"), ROUTES, {})
    assert html.count("&lt;img") == 4 and "<img" not in html and 'href="javascript' not in html


def test_the_glossary_has_every_symbol_and_every_term_that_is_linked():
    terms = set(re.findall(r'id="term-(.*?)"', glossary_html()))
    asked = [*"μφλεphsbc", "bits", "unanswered", "attainable", "left out", "L1 rate"]
    sources = [OUR_LESSON, *OUR_LESSON.parents[1].rglob("*.py")]
    linked = {
        each for path in sources for each in re.findall(r"#term-(\w+)", path.read_text("utf-8"))
    }
    assert linked and {*map(slug, asked), *linked} <= terms


@pytest.mark.parametrize("paper", PAPERS.values())
def test_every_claim_has_plain_words_and_one_of_its_scorecards_figures(paper):
    card = InstalledFiles(bytes).scorecard(paper)
    assert {plain_claim(each["claim"]).figure for each in card["claims"]} == set(card["figures"])
