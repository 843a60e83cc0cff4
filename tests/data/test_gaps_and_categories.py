"""Tables with gaps and with columns of words."""

import numpy as np
import pandas as pd
import pytest

from explorer import load_data
from explorer.data.errors import DataError, NeedsOption
from explorer.data.options import answers_in
from tests.data.test_tables import read
from tests.tables import REGIONS, csv_of, patients

TABLE = patients(100)
NUMBERS = TABLE.drop(columns=["patient_id", "region", "label"])
SOURCES = {
    "file": lambda table, **options: read(csv_of(table), **options),
    "frame": load_data,
}


@pytest.fixture(params=SOURCES)
def load(request):
    return SOURCES[request.param]


def test_gaps_are_counted_by_column(load):
    with pytest.raises(
        NeedsOption, match="5 gaps in 4 of its 100 rows: 3 in 'insulin', 2 in 'alt'"
    ):
        load(TABLE)


def test_gaps_are_counted_once_in_a_category_and_in_each_column_of_one_name():
    with pytest.raises(NeedsOption, match="3 gaps in 3 of its 4 rows: 2 in 'a', 1 in 'kind'"):
        read("a,a,kind,label\n1,2,p,x\n,4,q,y\n5,,p,x\n7,8,,y\n")


def test_gaps_are_dropped_or_filled_as_pandas_would(load):
    dropped, filled = load(TABLE, missing="drop"), load(TABLE, missing="fill")
    np.testing.assert_allclose(dropped.examples[:, 3:], NUMBERS.dropna(), rtol=1e-6)
    assert list(dropped.example_names) == TABLE.dropna().patient_id.tolist()
    assert dropped.labels.tolist() == TABLE.dropna().label.tolist()
    np.testing.assert_allclose(filled.examples[:, 3:], NUMBERS.fillna(NUMBERS.median()), rtol=1e-6)


def test_a_column_with_no_values_is_named(load):
    with pytest.raises(DataError, match="no value at all in 'alt'"):
        load(TABLE.assign(alt=np.nan), missing="fill")


def test_an_empty_label_keeps_its_row_and_none_is_a_class():
    data = read("a,b,label\n1,2,None\n3,4,\n5,6,mild\n")
    assert data.labels.tolist() == ["None", "", "mild"] and "2 classes" in data.describe()


def test_a_category_is_a_feature_for_each_word_in_any_letter_case(load):
    table = TABLE.dropna().reset_index(drop=True)
    expected = pd.get_dummies(table.region)[REGIONS]
    table.loc[5, "region"] = table.region[5].upper()
    data = load(table)
    assert data.feature_names[:3] == ("region=north", "region=south", "region=west")
    np.testing.assert_array_equal(data.examples[:, :3], expected)


def test_a_gap_in_a_category_is_filled_with_its_commonest_word(load):
    table = TABLE.dropna().reset_index(drop=True).assign(region=["north"] * 30 + ["west"] * 66)
    table.loc[2, "region"] = None
    assert load(table, missing="fill").examples[2, :2].tolist() == [0, 1]


def test_a_column_of_numbers_can_be_a_category():
    data = read("dose,a\n5,1\n10,2\n5,3\n", categories=["dose"])
    assert set(data.feature_names) == {"dose=5", "dose=10", "a"}


def test_the_only_column_of_words_is_the_label_unless_another_could_be(load):
    table = TABLE.dropna().drop(columns="label")
    assert load(table).labels.tolist() == table.region.tolist()
    table["churn"] = np.arange(len(table)) % 2
    with pytest.raises(NeedsOption, match="could be the label: 'region', 'churn'") as question:
        load(table)
    widths = [load(table, label=v).examples.shape[1] for _, v in answers_in(question.value.args[0])]
    assert widths == [13, 15, 16]


def test_an_errors_number_leaves_out_the_column_that_it_names():
    text = "1,2,3\n4,oops,6\n7,8,9\n"
    with pytest.raises(DataError, match=r"column \[1\]"):
        read(text)
    for name in 1, "[1]", "column [1]":
        assert read(text, ignore=[name]).examples.tolist() == [[1, 3], [4, 6], [7, 9]]
