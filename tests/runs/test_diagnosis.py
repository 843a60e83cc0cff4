"""A useless model is called so, a useful one is not, and the advice works when it is followed."""

import numpy as np
import pytest

from explorer import SparseDBN, SparseRBM
from explorer.runs.diagnosis import PoorModelWarning

pytestmark = pytest.mark.filterwarnings("error::explorer.runs.diagnosis.PoorModelWarning")


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    values = random.normal(size=(300, 3)) @ random.normal(size=(3, 12))
    values += 0.3 * random.normal(size=values.shape)
    return (values - values.mean(axis=0)) / values.std(axis=0)


def test_too_few_updates_are_named_once_and_at_the_callers_line(table):
    model = SparseDBN((32, 16, 8), visible="gaussian", random_state=0)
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
        SparseRBM(4).fit(np.full((50, 6), 0.3))


def test_silent_units_are_counted_by_fit_and_by_sample(bars):
    model = SparseRBM(8, phi=0, lam=5, n_iter=100, random_state=0)
    for method, argument in (model.fit, bars), (model.sample, 1):
        with pytest.warns(PoorModelWarning, match=r"8 of 8 units are silent. Lower lam \(now 5\)"):
            method(argument)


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
    def likeness(model):
        return np.corrcoef(model.sample(20, sweeps=200))[np.triu_indices(20, 1)].mean()

    model = SparseRBM(64, n_iter=10, random_state=0).fit(digits)
    advice = {"phi": 0, "schedule": "linear", "centred": True, "persistent": True}
    advice |= {"learning_rate": 0.05, "momentum": 0.5}
    with pytest.warns(PoorModelWarning, match="much alike") as caught:
        assert likeness(model) > 0.8
    assert all(f"{name}={value!r}" in str(caught[0].message) for name, value in advice.items())
    assert likeness(model.set_params(**advice, n_iter=15).fit(digits)) < 0.55
