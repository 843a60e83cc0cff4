"""A real table on the page: from its questions to what its units mean, and its model's way back."""

import io
import re

import numpy as np
import pandas as pd
import pytest

import explorer
from tests.live.conftest import Room
from tests.live.files.test_uploads import roles, with_drawer
from tests.tables import GROUPS, csv_of, groups_named, patients

TABLE = patients()
FILE = csv_of(TABLE)


def trained(room):
    visitor = room.visit().do("drawer", "Your data").drop("patients.csv", FILE)
    return visitor.do("read.missing", "fill").do("use-upload")


@pytest.fixture(scope="module")
def owner():
    return trained(Room(budget=1500))


@pytest.fixture(scope="module")
def model():
    visitor = with_drawer(Room()).drop("patients.csv", FILE).do("read.missing", "drop")
    return visitor.do("read.ignore", "ldl").do("use-upload").download("take-home", ".rbm")


def test_a_question_is_answered_by_one_click(room):
    visitor = with_drawer(room).drop("patients.csv", FILE)
    links = re.findall('sends="(.*?)" value="(.*?)"', visitor.text("understood"))
    assert links == [("read.missing", "drop"), ("read.missing", "fill")]
    assert "596 examples of 15 features" in visitor.do(*links[0]).text("understood")
    assert roles(visitor)[:3] == ["row names", "category", "feature"]
    assert "disabled>feature (it holds words)" in visitor.text("read.columns")
    assert "of 12 features" in visitor.do("read.role", [1, "left out"]).text("understood")
    assert "of 15 features" in visitor.do("read.role", [1, "category"]).text("understood")


def test_every_column_has_a_menu(room):
    wide = pd.DataFrame(np.random.default_rng(0).random((30, 90))).add_prefix("gene")
    visitor = with_drawer(room).drop("wide.csv", csv_of(wide))
    seen = []
    for _ in range(3):
        seen += re.findall(r'<select name="(\d+)"', visitor.text("read.columns"))
        visitor.do("read.page", "next")
    assert seen == [str(number) for number in range(90)]
    assert visitor.do("read.role", [57, "left out"]).value("read.ignore") == "gene57"


def test_the_exported_units_name_the_planted_groups(owner, tmp_path):
    units = pd.read_csv(io.BytesIO(owner.download("take-home", ".csv")))
    assert groups_named(units.top_features.str.split("; ")) == set(GROUPS)
    (tmp_path / "a.rbm").write_bytes(owner.download("take-home", ".rbm"))
    data = explorer.load_data(TABLE, missing="fill")
    expected = explorer.describe_units(explorer.load(tmp_path / "a.rbm"), data)
    assert units.label.tolist() == expected.label.tolist()


def test_a_units_panel_leads_with_its_largest_weight_and_names_its_rows(owner):
    [snapshot] = owner.page.timeline.snapshots
    columns, labels = snapshot.source.dataset.feature_names, TABLE.set_index("patient_id").label
    for unit in range(6):
        names = owner.do("unit", unit).column("detail.names", "text")
        largest = columns[abs(snapshot.filters[unit]).argmax()]
        assert largest.endswith(names[0].rpartition("…")[2])
        _, first, _, footnote = owner.column("detail.headings", "text")
        assert footnote.startswith("8 of 15 columns · prefers") and first in labels


def test_enlarged_filters_have_whole_names_and_pages(room):
    owner = trained(room).do("n_components", 30).do("enlarge", "filters")
    assert "blood_pressure_diastolic" in owner.column("filters.names", "text")
    assert owner.do("filters.page", "next").column("filters.headings", "text")[0] == "12"
    x = owner.column("filters.headings", "x")[1]
    assert owner.do("filters", [x, 2]).value("unit") == 13
    assert owner.do("enlarge", "").column("filters.headings", "text")[0] == "0"


def drop_together(visitor, files):
    visitor.send("upload", [[name, len(content)] for name, content in files])
    return visitor.do("upload.piece", b"".join(content for _, content in files))


@pytest.mark.parametrize("order", ["model first", "data first", "together"])
def test_a_model_sets_the_roles_of_its_files_columns(room, model, order):
    visitor, files = with_drawer(room), [("mine.rbm", model), ("patients.csv", FILE)]
    if order == "together":
        drop_together(visitor, files)
    else:
        for file in files[:: 1 if order == "model first" else -1]:
            visitor.drop(*file)
    opened = "Opened mine.rbm at step 200, on patients.csv.  Press Play to go on."
    assert visitor.text("notice") == opened
    visitor.do("drawer", "Your data")
    assert (visitor.value("read.ignore"), visitor.value("read.missing")) == ("ldl", "drop")


def test_a_model_alone_names_its_file_and_is_refused_on_other_columns(room, model):
    visitor = with_drawer(room).drop("mine.rbm", model)
    assert re.search("trained on patients.csv, with .*region=north", visitor.text("understood"))
    visitor.drop("other.csv", csv_of(TABLE.dropna().rename(columns={"ggt": "height"})))
    assert "does not fit other.csv" in visitor.text("understood")
    assert visitor.value("data") == "bars"


def test_a_model_finds_its_columns_in_any_order(room, model):
    turned = TABLE[["patient_id", *TABLE.columns[:0:-1]]]
    visitor = drop_together(with_drawer(room), [("a.csv", csv_of(turned)), ("mine.rbm", model)])
    assert "on a.csv.  Press Play" in visitor.text("notice")


def test_after_a_restart_the_main_button_goes_on_with_the_run(room):
    before = trained(room).do("lam", 0.1)
    after = Room().visit(query=before.query, how="reload", state=before.value("state")).wait()
    after.do("drawer", "Your data").drop("patients.csv", FILE)
    assert after.parts["use-upload"]["label"] == "Go on with the run"
    assert after.do("use-upload").facts["step"] >= 400 and after.facts["lam"] == 0.1
    after.do("drawer", "Your data").do("read.scaling", "range")
    assert after.parts["use-upload"]["label"] == "Train on this"
