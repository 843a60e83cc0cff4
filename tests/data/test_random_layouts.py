"""Whatever the layout, a reader gives back the numbers that were written, or a question."""

import random

import numpy as np
import pytest

from explorer.data.errors import NeedsOption
from tests.data.test_tables import read

DIALECTS = [(",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ","), ("|", "."), (" ", ".")]


def saved(choose, columns, has_header):
    """Columns of text in a random order and dialect, and where each went."""
    separator, mark = choose.choice(DIALECTS)
    titles = choose.sample(list(columns), len(columns))
    rows = [titles] * has_header + list(zip(*(columns[title] for title in titles), strict=True))
    lines = [separator.join(str(cell).replace(".", mark) for cell in row) for row in rows]
    start = choose.choice(["", "", "\ufeff", "Results\n\n", "# made on day 3\n"])
    return start + choose.choice(["\n", "\r\n", "\n\n"]).join(lines), titles


def same_or_question(text, check, asked, told):
    """Whether it took a question. With every role given, there must be none."""
    check(read(text, **asked, **told))
    try:
        check(read(text, **asked))
    except NeedsOption as question:
        assert "`" in str(question)
        return True
    return False


def spike_list(seed):
    choose, numbers = random.Random(seed), np.random.default_rng(seed)
    count, n_units, has_header = choose.choice([60, 200]), choose.choice([2, 6]), seed % 3 > 0
    ticks = numbers.choice(np.arange(1, 100_000), count, replace=False)  # of 0.1 ms
    units = numbers.permutation(count) % n_units
    order = choose.choice([np.argsort(ticks), np.lexsort([ticks, units]), np.arange(count)])
    ticks, units = ticks[order], units[order]
    time, times, asked = choose.choice(
        [
            ("time", [f"{t / 1e4:.4f}" for t in ticks], {}),
            ("Timestamp", [f"00:00:{t / 1e4:07.4f}" for t in ticks], {}),
            ("t_ms", [f"{t / 10:.1f}" for t in ticks], {} if has_header else {"sample_rate": 1e3}),
            ("sample", ticks, {"sample_rate": 1e4}),
            ("onset", [f"{t / 1e4:.4f}" for t in ticks], {}),
        ]
    )
    whose = choose.choice(
        [
            {"unit": units + 1},
            {"who": [f"cell{unit}" for unit in units]},
            {"Channel": units // 2, "Unit": units % 2},
        ]
    )
    extras = {"amp": numbers.normal(80, 9, count).round(2), "peak": numbers.integers(4, size=count)}
    extras = {title: extras[title] for title in extras if choose.random() < 0.3}
    text, titles = saved(choose, {time: times, **whose, **extras}, has_header)
    expected = np.zeros((10, n_units))
    np.add.at(expected, (ticks // 10_000, units), 1)

    def check(data):
        assert sorted(data.examples.T.tolist()) == sorted(expected.T.tolist()), seed

    told = {"time": titles.index(time), "unit": list(map(titles.index, whose))}
    return same_or_question(text, check, {"bin_width": 1, "start": 0, "stop": 10, **asked}, told)


def table(seed):
    choose, numbers = random.Random(seed), np.random.default_rng(seed)
    count, width, has_header = choose.choice([25, 90]), choose.choice([2, 5, 9]), seed % 3 > 0
    values = numbers.integers(-9999, 9999, (count, width)) / 100
    columns = {f"n{i}": [f"{value:.2f}" for value in values[:, i]] for i in range(width)}
    classes = numbers.integers(3, size=count)
    extras = [{}, {"species": np.array(["cat", "dog", "owl"])[classes]}]
    extras += [{"Class": classes}, {"Class": classes, "patient_id": classes * 7}] * has_header
    extra = choose.choice(extras)
    text, titles = saved(choose, columns | extra, has_header)

    def check(data):
        order = [int(title[1:]) for title in titles if title in columns]
        assert data.examples.tolist() == values[:, order].tolist(), seed
        labels = next(iter(extra.values()), None)
        assert data.labels is labels is None or data.labels.tolist() == labels.tolist(), seed

    return same_or_question(text, check, {}, {"header": has_header})


@pytest.mark.parametrize("for_pandas", [0, 10**9])
@pytest.mark.parametrize(("case", "most_questions"), [(spike_list, 0.5), (table, 0.02)])
def test_the_same_numbers_or_a_question(case, most_questions, for_pandas, monkeypatch):
    monkeypatch.setattr("explorer.data.tables.text.LEAST_FOR_PANDAS", for_pandas)
    seeds = range(100) if for_pandas else range(100, 150)
    assert np.mean([case(seed) for seed in seeds]) <= most_questions
