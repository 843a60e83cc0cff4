"""What a model remembers of its table, and what it says of its units."""

import pickle

import numpy as np
import pandas as pd
import pytest

import explorer
from explorer import SparseAutoencoder, SparseDBN, SparseRBM, describe_units, load_data
from explorer.cli import main
from tests.tables import GROUPS, csv_of, groups_named, patients

TABLE = patients()
DATA = load_data(TABLE, missing="fill")
NUMBERS = TABLE.drop(columns=["patient_id", "region", "label"])


@pytest.fixture(scope="module")
def model():
    return SparseRBM(6, random_state=0).fit(DATA)


def test_units_name_the_planted_groups_and_their_labels(model):
    units = describe_units(model, DATA)
    assert groups_named(units.top_features) == set(GROUPS)
    for unit in units.itertuples():
        for group in groups_named([unit.top_features]):
            assert unit.label == group and min(unit.top_weights[:4]) > 0
            assert "well" not in set(TABLE.set_index("patient_id").label[unit.top_examples])


def test_a_category_weighs_no_more_than_one_column(model):
    scaled = model._record.preprocessing.apply(DATA.examples)
    assert scaled[:, :3].var(axis=0).sum() < 1 < scaled[:, 3:5].var(axis=0).sum()


@pytest.mark.parametrize(
    "estimator",
    [SparseRBM(20, mu=0.3), SparseAutoencoder(8, mu=0.25), SparseDBN((12, 5), mu=0.3)],
    ids=lambda each: type(each).__name__,
)
def test_each_column_is_what_pandas_computes_from_the_code(estimator, monkeypatch):
    monkeypatch.setattr("explorer.estimators.describing._CHUNK_ROWS", 170)
    code = pd.DataFrame(np.asarray(estimator.set_params(random_state=0).fit_transform(DATA)))
    units = describe_units(estimator, DATA).dropna(subset="lifetime_ratio")
    assert len(units) > 3
    ratios = code.mean() ** 2 / (code**2).mean()
    np.testing.assert_allclose(units.lifetime_ratio, ratios[units.index], rtol=1e-4)
    assert units.label.tolist() == code.groupby(DATA.labels).mean().idxmax()[units.index].tolist()
    correlations = code.corr() - np.eye(code.shape[1])
    assert units.twin.notna().tolist() == (correlations.max() > 0.95)[units.index].tolist()
    for number, names in units.top_examples.items():
        found = code[number].set_axis(TABLE.patient_id)[names]
        np.testing.assert_allclose(found, code[number].nlargest(5), rtol=1e-5)


def test_a_model_fills_new_gaps_with_its_own_values_after_saving_too(model, tmp_path):
    new = patients(40, seed=1).assign(ldl=lambda table: table.ldl.where(table.index != 0))
    expected = model.transform(load_data(new.fillna(NUMBERS.median())))
    explorer.save(model, tmp_path / "a.rbm")
    for each in model, explorer.load(tmp_path / "a.rbm"), pickle.loads(pickle.dumps(model)):
        code = each.transform(load_data(new, missing="fill"))
        np.testing.assert_allclose(code, expected, atol=1e-5)


def test_new_data_may_lack_a_category_or_the_label(model):
    rows = (TABLE.region != "south") & TABLE.notna().all(axis=1)
    for table in TABLE[rows], TABLE[rows].drop(columns="label"):
        code = model.transform(load_data(table))
        np.testing.assert_allclose(code, model.transform(DATA)[rows], atol=1e-5)


def test_a_model_that_never_had_the_category_takes_its_file():
    without = load_data(TABLE, missing="drop", ignore="region")
    model = SparseRBM(4, n_iter=2, random_state=0).fit(without)
    code = model.transform(load_data(TABLE, missing="drop"))
    np.testing.assert_allclose(code, model.transform(without), atol=1e-6)


def test_text_and_gaps_in_a_frame_are_named_with_the_way_through():
    with pytest.raises(ValueError, match=r"text in column 'patient_id'.*load_data\(X\)"):
        SparseRBM(4).fit(TABLE)
    with pytest.raises(ValueError, match=r"NaN, in column 'insulin', 'alt'.*missing='drop'"):
        SparseRBM(4).fit(NUMBERS)


def test_train_writes_the_table_of_units(tmp_path):
    (file := tmp_path / "patients.csv").write_bytes(csv_of(TABLE))
    out = tmp_path / "clinic.rbm"
    assert not main(["train", str(file), "--missing=fill", "--steps=1000", f"--out={out}"])
    written = pd.read_csv(tmp_path / "clinic-units.csv")
    units = describe_units(explorer.load(out), DATA)
    assert written.top_features.str.split("; ").tolist() == units.top_features.tolist()
    np.testing.assert_allclose(written.activity, units.activity, rtol=1e-4)
