"""One table of options serves Python, the flags and the page."""

import argparse
import json
import shlex

import numpy as np
import pytest

from explorer.cli import flags
from explorer.data.dataset import DataError, ReadOptions
from explorer.data.options import OPTIONS, for_page

EVERY = {
    "label": "kind",
    "ignore": ("a, b", 'say "x"', "3"),
    "categories": ("region", "2"),
    "missing": "fill",
    "feature_axis": 0,
    "header": False,
    "index": True,
    "skip_rows": 2,
    "separator": "\t",
    "decimal": ",",
    "key": "run/counts",
    "transpose": False,
    "image_shape": (14, 10),
    "pixel_order": "planes",
    "colour": True,
    "resize": 20,
    "patch_size": 9,
    "n_patches": 20_000,
    "bin_width": 0.025,
    "time": "Time (ms)",
    "unit": ("Channel", "Unit"),
    "trial": "trial",
    "stimulus": "odour",
    "start": -0.5,
    "stop": 1250.125,
    "sample_rate": 30_000.0,
    "split": "test",
    "folder": "my data",
}
NONE = dict.fromkeys(("label", "image_shape", "bin_width", "time", "unit", "trial"), False)


@pytest.mark.parametrize("values", [EVERY, NONE, {}])
def test_options_survive_json_fields_and_flags(values):
    assert EVERY.keys() == OPTIONS.keys()
    options = ReadOptions(**values)
    assert options.chosen() == values
    assert ReadOptions.from_json(json.loads(json.dumps(options.chosen()))) == options
    texts = {name: option.text(getattr(options, name)) for name, option in OPTIONS.items()}
    assert ReadOptions.from_texts(texts) == options

    parser = argparse.ArgumentParser()
    flags.add_data(parser)
    command = flags.for_command(" ".join(f"`{name}={value!r}`" for name, value in values.items()))
    given = vars(parser.parse_args(["FILE", *shlex.split(command)]))
    assert ReadOptions(**{name: given[name] for name in OPTIONS}) == options


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("bin_width", " 0,025 ", 0.025),
        ("bin_width", "None", False),
        ("sample_rate", "3e4", 30_000),
        ("sample_rate", "29.97", 29.97),
        ("start", "1.250", 1.25),
        ("n_patches", "20,000", 20_000),
        ("image_shape", "28 × 28", (28, 28)),
    ],
)
def test_what_is_typed(name, text, value):
    assert OPTIONS[name].parsed(text) == value


@pytest.mark.parametrize("text", ["30,000", "30.000"])
def test_thirty_thousand_is_never_thirty(text):
    with pytest.raises(DataError, match="could be 30000 or 30"):
        OPTIONS["sample_rate"].parsed(text)


@pytest.mark.parametrize(
    "values",
    [{"resize": True}, {"bin_width": "1"}, {"unit": [[0]]}, {"image_shape": 5}, {"colours": 1}],
)
def test_a_wrong_value_is_refused(values):
    with pytest.raises(DataError, match=next(iter(values))):
        ReadOptions.from_json(values)


def test_numpys_values_become_plain():
    options = ReadOptions(ignore=np.arange(2), label=np.int64(3), image_shape=[np.int8(2), 3])
    assert json.dumps(options.chosen()) == '{"label": 3, "ignore": [0, 1], "image_shape": [2, 3]}'


def test_a_message_names_an_option_as_its_reader_knows_it():
    message = "Set `bin_width=0.025`, `label=False` or `unit=`. '`odd=(`' is a cell."
    assert for_page(message) == (
        "Set “Bin width, s” to 0.025, “Label column” to none or “Unit columns”. "
        "'`odd=(`' is a cell."
    )
    assert flags.for_command(message).startswith("Set --bin-width 0.025, --no-label or --unit. ")
