"""Where a shape or a scale is the only evidence, the reader asks, and each answer works."""

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import save

from explorer import load_data
from explorer.data.errors import NeedsOption
from explorer.data.options import answers_in
from tests.data.test_files import upload, written
from tests.tables import csv_of

RANDOM = np.random.default_rng(0)


def answered(name, content, **options):
    """Gives the shape of the examples for each answer that the file's question offers."""
    with pytest.raises(NeedsOption) as question:
        upload(name, content, **options)
    return {
        (option.name, value): upload(
            name, content, **options, **{option.name: value}
        ).examples.shape
        for option, value in answers_in(question.value.args[0])
    }


def spikes(times, units):
    return csv_of(pd.DataFrame({"time": times, "unit": units}))


@pytest.mark.parametrize("width", [64, 100])
def test_spectra_with_a_square_number_of_columns_are_no_images(width):
    peaks = RANDOM.uniform(0, width, (80, 1))
    spectra = pd.DataFrame(np.exp(-(((np.arange(width) - peaks) / 15) ** 2))).add_prefix("nm")
    data = upload("spectra.csv", csv_of(spectra))
    assert data.image_shape is None and data.feature_names[1] == "nm1"


def test_real_pictures_open_with_no_question(digits):
    for count in 12, 200:
        rows = digits.examples[:count]
        for array in rows, rows.reshape(-1, 28, 28), rows.reshape(-1, 28, 28)[:, :, 4:24]:
            assert upload("a.npy", written(np.save, array)).image_shape[0] == 28


def test_a_square_number_of_bins_is_asked_about():
    shapes = answered("a.npy", written(np.save, RANDOM.poisson(1, (15, 1600))))
    assert shapes == {("transpose", True): (1600, 15), ("transpose", False): (15, 1600)}


def test_three_axes_that_hold_no_pictures_are_asked_about():
    content = written(np.save, array := RANDOM.normal(size=(16, 20, 48)).astype("f4"))
    shapes = answered("a.npy", content)
    assert shapes["feature_axis", 2] == (320, 48) and shapes["image_shape", (20, 48)] == (16, 960)
    assert upload("a.npy", content, feature_axis=0).examples[5].tolist() == array[:, 0, 5].tolist()


def test_safetensors():
    values = RANDOM.normal(size=(50, 24)).astype(np.float16)
    np.testing.assert_array_equal(upload("a.safetensors", save({"h": values})).examples, values)


def test_suite2p_with_no_deconvolution_gives_its_traces(tmp_path):
    traces = RANDOM.random((4, 90), np.float32)
    for name, array in {"F": traces, "spks": 0 * traces, "iscell": np.ones((4, 2))}.items():
        np.save(tmp_path / f"{name}.npy", array)
    np.testing.assert_array_equal(load_data(tmp_path).examples, traces.T)


def test_a_unit_in_two_spellings_is_one_unit():
    data = upload("a.csv", spikes([0.01, 0.02, 0.03, 0.04], ["A1", "a1", "A1", "B2"]), bin_width=1)
    assert (data.feature_names, data.examples.tolist()) == (("A1", "B2"), [[3, 1]])


def test_milliseconds_are_not_taken_for_seconds():
    content = spikes(np.sort(RANDOM.uniform(0, 10_000, 300)), RANDOM.integers(4, size=300))
    with pytest.raises(NeedsOption, match="`sample_rate`"):
        upload("a.csv", content, bin_width=0.1)
    assert len(upload("a.csv", content, bin_width=0.1, sample_rate=1000).examples) in (99, 100)


def test_a_stray_spike_is_asked_about():
    times = [*np.linspace(0.01, 29.95, 900), 8000.05]
    shapes = answered("a.csv", spikes(times, np.arange(901) % 3), bin_width=0.1)
    assert shapes == {("stop", 31): (310, 3), ("stop", 8001): (80_010, 3)}


def test_sample_numbers_that_wrapped_round_are_unwrapped():
    samples = 2**31 - 450_000 + np.sort(RANDOM.integers(900_000, size=600))
    events = np.column_stack([samples, np.arange(600) % 3])
    options = {"bin_width": 0.1, "sample_rate": 3e4, "time": 0, "unit": 1}
    whole, wrapped = (
        upload("a.npy", written(np.save, events.astype(kind)), **options) for kind in ("i8", "i4")
    )
    np.testing.assert_array_equal(wrapped.examples, whole.examples)
