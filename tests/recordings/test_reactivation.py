import itertools

import numpy as np
import pandas as pd
import pytest

from explorer import cli, find_assemblies, plot_reactivation
from explorer.data.dataset import Dataset
from explorer.errors import UserError
from explorer.recordings.counts import Scores
from explorer.recordings.periods import Period, apart, period
from explorer.recordings.reactivation import BLOCKS, FOLDS, _Strengths, reactivation_table

UNITS, GROUPS = 30, (range(5), range(5, 10))
RATES = np.where(np.isin(np.arange(UNITS), GROUPS[1]), 0.4, 0.05)  # the second is of busy units


def spikes(seed, groups, has_shared_rate=False, n_bins=1500):
    random = np.random.default_rng(seed)
    gains = random.gamma(1, 2, (n_bins, 1)) if has_shared_rate else np.ones((n_bins, 1))
    counts = random.poisson(gains * RATES)
    for group in groups:
        counts[:, group] += 2 * (random.random((n_bins, 1)) < 0.05)
    return counts


@pytest.fixture(scope="module")
def found():
    return find_assemblies(spikes(0, GROUPS), "ica")


@pytest.fixture(scope="module")
def rest():
    return spikes(1, GROUPS[:1], has_shared_rate=True)


def test_a_shared_rate_does_not_pass_for_reactivation_even_among_busy_units(found, rest):
    table = found.reactivation(rest).set_index("members")
    assert table.reactivated.to_dict() == {"0; 1; 2; 3; 4": True, "5; 6; 7; 8; 9": False}
    gone = table.loc["5; 6; 7; 8; 9"]
    assert gone.p_shift < 0.01 and gone.p_identity < 0.01 and gone.p_rate > 0.05
    worst = table.filter(regex="^p_").max(axis=1).sort_values()
    assert table.q[worst.index].tolist() == pytest.approx([2 * worst.iloc[0], worst.iloc[1]])


def test_strength_is_the_mean_squared_projection_less_each_units_own_square(found, rest):
    z = (rest - rest.mean(axis=0)) / rest.std(axis=0)
    by_bin = (z @ found.patterns.T) ** 2 - z**2 @ found.patterns.T**2
    assert found.reactivation(rest).strength.tolist() == pytest.approx(by_bin.mean(axis=0), 1e-4)


def test_a_strengths_error_is_the_jackknifes_over_folds_of_time(found):
    rest = spikes(2, GROUPS, n_bins=7 * BLOCKS // 5)  # so that the folds differ in length
    z = (rest - rest.mean(axis=0)) / rest.std(axis=0)
    by_bin = (z @ found.patterns.T) ** 2 - z**2 @ found.patterns.T**2
    folds = np.arange(len(z)) * BLOCKS // len(z) % FOLDS
    without = np.array([by_bin[folds != fold].mean(axis=0) for fold in range(FOLDS)])
    variance = (FOLDS - 1) / FOLDS * np.square(without - without.mean(axis=0)).sum(axis=0)
    strengths = _Strengths.of(found.patterns, found.members, Scores.of(rest))
    np.testing.assert_allclose(strengths.whole_error, np.sqrt(variance), rtol=1e-3)


def test_the_95_percent_marks_are_beaten_by_about_one_chance_assembly_in_twenty():
    random = np.random.default_rng(0)
    weights = np.linalg.qr(random.normal(size=(UNITS, UNITS)))[0]
    tables = [
        reactivation_table(weights, weights > 0.2, Scores.of(spikes(s, (), n_bins=300)), None, s)
        for s in (4, 5)
    ]
    table = pd.concat(tables)
    for null in "shift", "identity":
        assert 0 < (table.strength > table[f"{null}_95"]).mean() < 0.15


def test_ica_activity_leaves_out_each_units_own_square(found):
    learnt_on = spikes(0, GROUPS)
    alone = learnt_on.mean(axis=0) + 5 * np.eye(UNITS)  # one unit fires, and no other stirs
    np.testing.assert_allclose(found.transform(alone), 0, atol=1e-3)
    z = (learnt_on - learnt_on.mean(axis=0)) / learnt_on.std(axis=0)
    pairs = [np.outer(each, each) - np.diag(each**2) for each in found.patterns]
    np.testing.assert_allclose(found.activity, np.einsum("bi,aij,bj->ba", z, pairs, z), atol=1e-3)


def test_a_period_has_the_bins_whose_middles_lie_in_it():
    starts = 100 + 0.1 * np.arange(50)
    recording = Dataset("x", np.arange(50.0)[:, None], bin_width=0.1, bin_starts=starts)
    assert period(recording, 101, 101.3).examples.ravel().tolist() == [10, 11, 12]
    assert period(recording, 101.06, 101.26).examples.ravel().tolist() == [11, 12]
    searched, *_ = apart(recording, recording, Period(100.2, 104.9), None)
    assert searched.examples.ravel().tolist() == [0, 1, 49]


def test_p_identity_is_the_share_of_all_permutations_that_do_as_well():
    values = np.random.default_rng(0).normal(size=(300, 6))
    weights = np.array([[0.8, 0.5, 0.3, 0.1, 0, -0.1]])
    pairs = np.corrcoef(values.T) - np.eye(6)
    every = np.array([w @ pairs @ w for w in map(np.array, itertools.permutations(weights[0]))])
    table = reactivation_table(weights, weights > 0.2, Scores.of(values), None, seed=0)
    assert table.p_identity[0] == pytest.approx((every >= every[0]).mean(), abs=0.02)


def test_nothing_comes_back_in_independent_or_silent_units(found):
    for rest in spikes(2, ()), np.zeros((300, UNITS)):
        table = found.reactivation(rest)
        assert not table.reactivated.any() and table.notna().all(axis=None)


def test_no_assembly_gives_an_empty_table_and_a_figure(rest):
    table = find_assemblies(spikes(3, ()), "ica").reactivation(rest)
    assert table.empty and "p_identity" in table
    assert "No assembly" in plot_reactivation(table).axes[0].texts[0].get_text()


def test_a_short_period_is_refused(found, rest):
    with pytest.raises(UserError, match="at least 200 bins"):
        found.reactivation(rest[:50])


def test_the_command_keeps_the_two_periods_apart(rest, tmp_path, capsys, haste):
    counts = np.vstack([spikes(0, GROUPS), rest])
    bins, units = np.repeat(np.indices(counts.shape).reshape(2, -1), counts.ravel(), axis=1)
    table = pd.DataFrame({"time": 100 + (bins + 0.5) / 10, "unit": [f"u{n:02}" for n in units]})
    table.to_csv(tmp_path / "spikes.csv", index=False)
    out = tmp_path / "out"
    command = ["assemblies", str(tmp_path / "spikes.csv"), "--bin-width=0.1", f"--out={out}"]
    assert cli.main([*command, "--reactivation", "900", "950"]) == 1
    assert "It runs from 100" in capsys.readouterr().err and not out.exists()

    assert cli.main([*command, "--start=100", "--stop=300", "--reactivation", "250", "400"]) == 0
    assert "1 of 2 assemblies is present in rest" in capsys.readouterr().out
    assert pd.read_csv(out / "activity.csv").start_s.max() == pytest.approx(249.9)
    written = pd.read_csv(out / "reactivation.csv")
    assert written.query("reactivated").members.tolist() == ["u00; u01; u02; u03; u04"]


def test_only_what_has_grown_since_an_earlier_rest_is_called(found):
    before, after = spikes(4, GROUPS[1:]), spikes(5, GROUPS)
    assert found.reactivation(after).reactivated.all()
    table = found.reactivation(after, before=before)
    assert table.query("reactivated").members.tolist() == ["0; 1; 2; 3; 4"]
    assert table.strength_before.tolist() == found.reactivation(before).strength.tolist()
    assert (table.strength > table.before_95).tolist() == (table.p_before < 0.05).tolist()
    for figure, claim in (
        (table, "Stronger than before"),
        (table.filter(regex="^(?!.*before)"), "Present in rest"),
    ):
        legend = plot_reactivation(figure).findobj(lambda each: hasattr(each, "get_text"))
        assert any(claim in each.get_text() for each in legend)


def test_units_that_drift_together_in_rest_are_not_present_there(found):
    gains = np.linspace(0, 6, 3000)[:, None] ** np.isin(np.arange(UNITS), GROUPS[0])
    table = found.reactivation(np.random.default_rng(0).poisson(3 * RATES * gains))
    assert not table.reactivated.any() and "drift" in table.attrs["notes"][0]


def test_the_command_takes_a_rest_before_the_task(tmp_path, capsys, haste):
    np.save(
        file := tmp_path / "a.npy",
        np.vstack([spikes(4, GROUPS[1:]), *[spikes(0, GROUPS), spikes(5, GROUPS)]]),
    )
    command = ["assemblies", str(file), f"--out={tmp_path / 'out'}", "--before", "0", "1500"]
    assert cli.main(command) == 1 and "--reactivation" in capsys.readouterr().err
    assert cli.main([*command, "--reactivation", "3000", "4500"]) == 0
    printed = capsys.readouterr().out
    assert (
        "1,500 bins" in printed and "1 of 2 assemblies is stronger in rest than before" in printed
    )
