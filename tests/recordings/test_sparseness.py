import numpy as np
import pandas as pd
import pytest

from explorer import cli, plot_tuning, sparseness
from explorer.errors import UserError
from explorer.pictures.colours import LIFETIME, MUTED
from explorer.recordings.sparseness import tuning_curves
from tests.drawn import is_painted

STIMULI = np.random.default_rng(0).permutation(np.repeat(list("abcdef"), 12))


def laps(random, n_bins=1500):
    return np.abs(np.cumsum(np.repeat(random.gamma(2, 0.1, n_bins // 15), 15)) % 20 - 10)


def test_it_is_vinje_and_gallants_formula_over_mean_responses():
    counts = np.random.default_rng(1).poisson(1 + 4 * (STIMULI[:, None] == "c"), (72, 2))
    frame = pd.DataFrame(np.column_stack([counts, 0 * counts[:, 0]]), columns=["p", "q", "silent"])
    table, means = sparseness(frame, by=STIMULI), frame.groupby(STIMULI).mean()
    ratios = means.mean() ** 2 / (means**2).mean()
    assert table.index.tolist() == ["p", "q", "silent"]
    assert table.ratio.tolist() == pytest.approx(ratios.tolist(), nan_ok=True)
    assert table.sparseness.tolist() == pytest.approx(list((1 - ratios) * 6 / 5), nan_ok=True)
    assert tuning_curves(table).to_numpy() == pytest.approx(means.T.to_numpy())
    assert (table.p[:2] == 0.001).all() and table.loc["silent", ["low", "p"]].isna().all()
    assert table.equals(sparseness(frame.assign(shown=STIMULI), by="shown"))


def test_few_spikes_look_sparse_but_are_not_called_so():
    table = sparseness(np.random.default_rng(2).poisson(0.07, (72, 300)), by=STIMULI).dropna()
    assert table.sparseness.median() > 0.5
    assert (table.p < 0.05).mean() <= 0.06 and (table.low > 0).mean() <= 0.03


def test_intervals_hold_the_true_sparseness():
    rates = 0.5 + 3 * (STIMULI[:, None] == "a")
    table = sparseness(np.random.default_rng(3).poisson(rates, (72, 200)), by=STIMULI)
    truth = (1 - rates.mean() ** 2 / (rates**2).mean()) * 6 / 5
    assert ((table.low <= truth) & (truth <= table.high)).mean() > 0.9
    assert table.low.median() > 0.15 and table.high.median() < 0.85
    assert ((table.low <= table.sparseness) & (table.sparseness <= table.high)).all()


def test_an_interval_is_about_as_wide_as_the_sparseness_of_like_units_varies():
    stimuli = np.tile(np.arange(6), 60)
    rates = 6 + 10 * (stimuli[:, None] == 0)
    table = sparseness(np.random.default_rng(3).poisson(rates, (360, 200)), by=stimuli)
    for half in table.high - table.sparseness, table.sparseness - table.low:
        assert half.median() == pytest.approx(1.96 * table.sparseness.std(), rel=0.25)


def test_places_are_shifted_so_that_bursts_are_not_fields():
    random = np.random.default_rng(4)
    places = laps(random).astype(int)
    bursts = random.poisson(np.repeat(random.gamma(0.2, 1, (100, 100)), 15, axis=0))
    table = sparseness(np.column_stack([bursts, random.poisson(1.0 * (places == 4))]), by=places)
    assert (table.null == "shift").all()
    assert (table.p[:-1] < 0.05).mean() <= 0.09 and table.p.iloc[-1] < 0.01
    order = random.permutation(len(places))  # which hides the bursts from the test
    assert (sparseness(bursts[order], by=places[order]).p < 0.05).mean() > 0.5


@pytest.mark.parametrize(
    ("labels", "null"),
    [(np.repeat(range(6), 20), "shuffle"), (np.tile(np.repeat(range(6), 4), 30), "shift")],
    ids=["sorted by stimulus", "regular laps"],
)
def test_tuning_is_found_where_one_shift_would_only_rename_the_labels(labels, null):
    counts = np.random.default_rng(5).poisson(0.2 + 2 * (labels[:, None] == np.arange(3)))
    table = sparseness(counts, by=labels)
    assert (table.null == null).all() and (table.p < 0.01).all()


def test_one_pass_through_each_place_is_shifted_if_the_counts_run_on():
    drifts = np.abs(np.random.default_rng(6).normal(size=(200, 5)).cumsum(axis=0))
    assert (sparseness(drifts, by=np.repeat(range(10), 20)).null == "shift").all()


def test_positions_are_cut_into_places_and_untracked_rows_are_left_out(haste):
    random = np.random.default_rng(7)
    along = laps(random)
    counts = random.poisson(2.0 * (along < 2))[:, None]
    counts[:100], along[:100] = 50, np.nan
    table = sparseness(counts, by=along, places=5)
    assert tuning_curves(table).columns.tolist() == ["1", "3", "5", "7", "9"]
    assert table.sparseness.iloc[0] == pytest.approx(1, abs=0.01)
    diagonal = sparseness(counts, by=np.column_stack([0.6 * along, 0.8 * along]), places=5)
    assert tuning_curves(diagonal).to_numpy() == pytest.approx(tuning_curves(table).to_numpy())
    assert tuning_curves(sparseness(counts, by=along.astype(np.float16))).shape == (1, 20)
    arena = sparseness(counts, by=random.uniform(0, 1, (len(counts), 2)), places=3)
    assert tuning_curves(arena).shape == (1, 9)


@pytest.mark.parametrize(
    ("counts", "options", "message"),
    [
        (np.ones((9, 2)), {}, "over stimuli or places, and array has none"),
        (np.ones((9, 2)), {"by": [1, 2]}, "each of the 9 rows"),
        (np.ones((9, 2)), {"by": [1] * 9}, "there are 1"),
        (np.ones((9, 2)), {"by": [np.nan] * 9}, "there are 0"),
        (np.ones((9, 2)), {"by": [np.nan] * 9, "places": 3}, "there are 0"),
        (np.ones((9, 2)), {"by": range(9)}, "only one row"),
        (np.ones((72, 2)), {"by": STIMULI, "places": 3}, "Only numbers"),
        (np.ones((9, 2)), {"by": range(9), "places": 1}, "places must be"),
        (-np.ones((72, 2)), {"by": STIMULI}, "negative mean"),
    ],
)
def test_what_cannot_be_measured_is_refused_with_the_reason(counts, options, message):
    with pytest.raises(UserError, match=message):
        sparseness(counts, **options)


def test_the_figure_puts_the_sparsest_unit_first():
    counts = np.column_stack([np.ones(72), STIMULI == "b", np.isin(STIMULI, ["a", "b"]), [0] * 72])
    names = ["flat", r"$\one$", "left_hippocampus_tt3_cell12", "silent"]
    figure = plot_tuning(sparseness(pd.DataFrame(counts, columns=names), by=STIMULI))
    figure.draw_without_rendering()
    shown = [label.get_text() for label in figure.axes[0].get_yticklabels()]
    assert shown == [r"$\one$", "left_…pus_tt3_cell12", "flat"]


def test_the_figure_marks_as_significant_only_the_units_that_are():
    counts = np.random.default_rng(0).poisson(1 + 3 * np.outer(STIMULI == "b", [1, 0]))
    table = sparseness(counts, by=STIMULI)
    assert table.p.iloc[0] < 0.05 < table.p.iloc[1]
    [intervals] = [each for each in plot_tuning(table).axes if "Sparseness" in each.get_xlabel()]
    for colour, painted in (LIFETIME, [True, False]), (MUTED, [False, True]):
        assert is_painted(intervals, table.sparseness, [-0.5, -1.5], colour).tolist() == painted


def test_the_command_takes_labels_from_the_table_or_an_array(tmp_path, capsys, haste):
    frame = pd.DataFrame({"tuned": 3 * (STIMULI == "d"), "flat": 2, "shown": STIMULI})
    frame.to_csv(tmp_path / "trials.csv", index=False)
    np.save(tmp_path / "by.npy", STIMULI)
    command = ["sparseness", str(tmp_path / "trials.csv"), f"--out={tmp_path}", "--overwrite"]
    for labels in ["--label=shown"], ["--ignore=shown", f"--by={tmp_path / 'by.npy'}"]:
        assert cli.main([*command, *labels]) == 0
        assert "1 are sparser than with shuffled labels" in capsys.readouterr().out
        written = pd.read_csv(tmp_path / "tuning.csv", index_col="unit")
        assert written.sparseness.to_dict() == {"tuned": 1, "flat": 0}
    assert cli.main([*command, f"--by={tmp_path / 'trials.csv'}"]) == 1
    assert "needs a column called time" in capsys.readouterr().err


def test_skaggs_measures_weigh_each_place_by_the_time_spent_there(haste):
    position = np.tile(np.repeat([0.5, 1.5, 2.5, 3.5], [40, 20, 10, 10]), 20)
    counts = np.column_stack([4 * (position == 3.5), np.ones(len(position))])
    table = sparseness(counts, by=position)
    # A unit that fires only where an eighth of the time is spent gives log₂ 8 bits a spike.
    assert table.information.tolist() == pytest.approx([3, 0], abs=1e-9)
    assert table.skaggs_sparsity.tolist() == pytest.approx([1 / 8, 1])
    assert table.ratio.tolist() == pytest.approx([1 / 4, 1])
    for p in table.p_information, table.p_skaggs:
        assert p.iloc[0] < 0.05 and p.iloc[1] == 1


@pytest.mark.parametrize("jump", [70, -5, 11.5])
@pytest.mark.parametrize("axes", [1, 2])
def test_a_jump_of_the_tracker_is_left_out_and_named(haste, jump, axes):
    random = np.random.default_rng(7)
    along = laps(random)
    counts, position = random.poisson(2.0 * (along < 2))[:, None], np.tile(along[:, None], axes)
    position[50] = np.nan
    expected = sparseness(counts, by=position)
    position[50] = jump
    pd.testing.assert_frame_equal(table := sparseness(counts, by=position), expected)
    assert "in rows 50" in table.attrs["notes"][0] and not expected.attrs["notes"]


@pytest.mark.parametrize("is_sorted", [False, True])
def test_a_grid_of_tones_and_levels_is_no_arena(haste, is_sorted):
    grid = np.array(
        [(tone, level) for tone in np.geomspace(2, 32, 16) for level in range(20, 90, 10)]
    )
    by = np.repeat(grid, 4, axis=0)
    by = by if is_sorted else np.random.default_rng(0).permutation(by)
    table = sparseness(np.random.default_rng(0).poisson(3, (len(by), 2)), by=by)
    assert tuning_curves(table).shape[1] == 112
