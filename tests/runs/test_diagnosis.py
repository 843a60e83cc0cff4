"""A useless model is called so, a useful one is not, and the advice works when it is followed."""

import re
from ast import literal_eval

import numpy as np
import pytest
from sklearn.datasets import load_wine

from explorer import SparseDBN, SparseRBM, load_data
from explorer.runs.diagnosis import PoorModelWarning

ADVICE = re.compile(r"(\w+)=('\w+'|True|\d+(?:\.\d+)?)")

pytestmark = pytest.mark.filterwarnings("error::explorer.runs.diagnosis.PoorModelWarning")


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    values = random.normal(size=(300, 3)) @ random.normal(size=(3, 12))
    values += 0.3 * random.normal(size=values.shape)
    return (values - values.mean(axis=0)) / values.std(axis=0)


def test_too_few_updates_are_named_once_and_at_the_callers_line(table):
    model = SparseDBN((32, 16, 8), visible="gaussian", n_iter=10, random_state=0)
    with pytest.warns(PoorModelWarning, match=r"Layer \d: .*only 30 updates.*n_iter") as caught:
        model.fit(table)
    assert [each.filename for each in caught] == [__file__]
    assert np.ptp(model.set_params(n_iter=130).fit_transform(table), axis=0).max() > 0.5


@pytest.mark.parametrize(("scale", "offset", "size"), [(1, 50_000, "50,000"), (1e-4, 0, "0.0001")])
def test_unscaled_values_are_named_once(table, scale, offset, size):
    model = SparseRBM(
        8, visible="gaussian", scaling="none", learning_rate=1e-5 if offset else None, n_iter=3
    )
    with pytest.warns(PoorModelWarning, match=f"near {size}. Use scaling='standardise'") as caught:
        model.fit(scale * table + offset)
    assert [each.filename for each in caught] == [__file__]
    model.set_params(scaling="standardise", learning_rate=None, n_iter=50).fit(
        scale * table + offset
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("rows", [np.full((300, 1), 0.1), np.linspace(0, 7, 300)[:, None]])
def test_data_that_cannot_be_whitened_is_refused(rows, dtype):
    examples = (rows + np.arange(9) / 7).astype(dtype)
    with pytest.raises(ValueError, match="cannot be whitened"):
        SparseRBM(4, visible="gaussian", scaling="whiten").fit(examples)


def test_small_differences_on_a_large_offset_can_be_whitened(table):
    SparseRBM(8, visible="gaussian", scaling="whiten", n_iter=50).fit(table + 1e8)


def test_constant_data_is_blamed_and_not_the_settings():
    with pytest.warns(PoorModelWarning, match="examples are all the same"):
        SparseRBM(4, n_iter=2).fit(np.full((50, 6), 0.3))


def test_silent_units_are_counted_by_fit_and_by_sample(bars):
    model = SparseRBM(8, phi=0, lam=5, n_iter=100, random_state=0)
    message = r"8 of 8 units are silent. Lower lam \(now 5\)"
    with pytest.warns(PoorModelWarning, match=message):
        model.fit(bars)
    with pytest.raises(ValueError, match=message):
        model.sample()


def test_selective_units_are_not_called_silent_for_want_of_held_out_examples(table):
    model = SparseRBM(32, mu=0.02, holdout=0.01, random_state=0).fit(table)
    assert (model.transform(table).max(axis=0) > 0.05).mean() > 0.9


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"mu": 0.01, "batch_size": 10}, "batch_size to 100"),
        ({"mu": 0.001}, "both the data and batch_size to 1,000"),
        ({"mu": 0.02, "bias": "sparsity"}, "n_components to 50"),
    ],
)
def test_a_mu_that_cannot_be_reached_is_named(table, settings, remedy):
    with pytest.warns(PoorModelWarning, match=f"cannot reach mu.*{remedy}"):
        SparseRBM(8, n_iter=40, random_state=0, **settings).fit(table)


def test_a_good_model_of_rare_events_samples_them_and_is_not_called_poor():
    random = np.random.default_rng(0)
    spikes = random.random((2000, 10)) < 0.02 + 0.7 * (random.random((2000, 1)) < 0.03)
    model = SparseRBM(4, phi=0, schedule="linear", learning_rate=1, n_iter=40, random_state=0)
    bursts = model.fit(spikes).sample(2000, sweeps=20).mean(axis=1) > 0.4
    assert 0.005 < bursts.mean() < 0.1
    for _ in range(10):
        model.sample(1, sweeps=20)


def test_early_pieces_of_training_are_not_judged(bars):
    SparseRBM(8).partial_fit(bars).advance(bars, 1).partial_fit(bars[:1])


def test_a_model_that_samples_one_blob_says_what_makes_varied_digits(digits):
    def likeness(samples):
        return np.corrcoef(samples)[np.triu_indices(len(samples), 1)].mean()

    model = SparseRBM(64, n_iter=10, random_state=0).fit(digits)
    advice = {"phi": 0, "schedule": "linear", "centred": True, "persistent": True}
    advice |= {"learning_rate": 0.05, "momentum": 0.5}
    with pytest.warns(PoorModelWarning, match="much alike"):
        assert likeness(model.sample(20, sweeps=200)) > 0.8
    with pytest.raises(ValueError, match="much alike") as caught:
        model.sample()
    assert all(f"{name}={value!r}" in str(caught.value) for name, value in advice.items())
    assert likeness(model.set_params(**advice, n_iter=None).fit(digits).sample(20)) < 0.55


def test_samples_with_far_more_spikes_than_the_data_are_refused():
    random = np.random.default_rng(0)
    spikes = random.random((2000, 10)) < 0.02 + 0.7 * (random.random((2000, 1)) < 0.03)
    model = SparseRBM(4, phi=0, schedule="linear", learning_rate=1, n_iter=40, random_state=0)
    assert model.fit(spikes).sample(500).mean() == pytest.approx(spikes.mean(), rel=0.4)
    model.intercept_visible_ += 0.3  # which makes bursts common, while samples stay varied
    with pytest.raises(ValueError, match="times the data's mean activity"):
        model.sample()
    with pytest.warns(PoorModelWarning, match="times the data's mean activity"):
        assert model.sample(500, sweeps=500).mean() > 2 * spikes.mean()


@pytest.mark.parametrize("kind", ["table", "spikes"])
def test_chains_that_fail_are_refused_and_the_advice_works(kind):
    X = load_wine().data if kind == "table" else load_data("assemblies").examples[:8000, :40] > 0
    settings = {"random_state": 0} if kind == "table" else {"n_iter": 0, "random_state": 0}
    with pytest.raises(ValueError, match="again with") as caught:
        SparseRBM(**settings).fit(X).sample()
    advice = {name: literal_eval(text) for name, text in ADVICE.findall(str(caught.value))}
    samples = SparseRBM(random_state=0, **advice).fit(X).sample(300)
    assert (abs(samples.mean(axis=0) - X.mean(axis=0)) < 0.5 * X.std(axis=0)).all()
