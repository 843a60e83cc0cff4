"""Tables as people save them: each gives the clean table's numbers, or a message with the cause."""

import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explorer import load_data
from explorer.data.dataset import Limits, ReadOptions
from explorer.data.loading import load_upload

VALUES = [[1.5, 20, 0], [-0.25, 7, 3], [4, 1200.5, 1]]
CLEAN = "a,b,c,label\n1.5,20,0,x\n-0.25,7,3,y\n4,1200.5,1,x\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def read(text, name="t.csv", **options):
    content = text if isinstance(text, bytes) else text.encode()
    return load_upload({name: content}, ReadOptions(**options), Limits())


VARIANTS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "aligned with spaces": CLEAN.replace(",", "   "),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": GERMAN,
    "thousands": GERMAN.replace("1200,5", "1.200,5"),
    "quoted thousands": CLEAN.replace("1200.5", '"1,200.5"'),
    "quoted decimal commas": "\n".join(
        ",".join(f'"{c}"' for c in row.split(";")) for row in GERMAN.split()
    ),
    "byte-order mark": "\ufeff" + CLEAN,
    "windows lines": CLEAN.replace("\n", "\r\n"),
    "old mac lines": CLEAN.replace("\n", "\r"),
    "blank rows": "\n\n" + CLEAN.replace("\n", "\n\n,,,\n"),
    "title": "Spike counts, day 3\n\n" + CLEAN,
    "padded titles": "Spike counts,,,\nExported,2024,,\n,,,\n" + CLEAN,
    "title with as many commas": "Mouse A, day 3, left, awake\n" + CLEAN,
    "separator line": "sep=;\n" + GERMAN,
    "units row": CLEAN.replace("label\n", "label\nHz,Hz,Hz,\n"),
    "mixed units row": CLEAN.replace("label\n", "kind\nHz,ms,mV,-\n"),
    "no units": CLEAN.replace("label\n", "label\n-,-,-,\n"),
    "remarks": "a,b,c,label,Seen\n1.5,20,0,x,\n-0.25,7,3,y,moved 2 cm\n4,1200.5,1,x\n",
    "empty remarks": CLEAN.replace("\n", ",\n").replace("label,", "kind,Notes"),
    "remarks over two lines": CLEAN.replace("label", "label,Notes").replace("y", 'y,"no,\nyes"'),
    "time column": "Time (s),a,b,c,label\n0,1.5,20,0,x\n.05,-0.25,7,3,y\n.1,4,1200.5,1,x\n",
    "index and time": ",t,a,b,c,label\n0,0,1.5,20,0,x\n1,5,-0.25,7,3,y\n2,10,4,1200.5,1,x\n",
    "savetxt header": "# " + CLEAN,
    "savetxt comments": "# day 3 4 5\n# " + CLEAN.replace(",", " ") + "# the end\n",
    "invisible marks": CLEAN.replace("x", "x\u200b", 1),
    "upper case label": CLEAN.replace("label", " CLASS "),
    "unnamed text label": CLEAN.replace("label", "species"),
    "spaces": CLEAN.replace(",", " , "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "left margin": "".join(f",{row}\n" for row in CLEAN.split()),
    "pandas index": pd.DataFrame(VALUES, columns=list("abc")).assign(label=list("xyx")).to_csv(),
    "r row names": '"a","b","c","label"\n"1",1.5,20,0,"x"\n"2",-0.25,7,3,"y"\n"3",4,1200.5,1,"x"\n',
    "label first": "Label,a,b,c\nx,1.5,20,0\ny,-0.25,7,3\nx,4,1200.5,1",
    "typeset minus": CLEAN.replace("-", "−"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_reads_as_the_clean_table(variant):
    data = read(VARIANTS[variant])
    assert data.examples.tolist() == VALUES
    assert data.labels.tolist() == ["x", "y", "x"]
    assert data.feature_names == ("a", "b", "c")


@pytest.mark.parametrize(
    ("text", "options", "values", "labels"),
    [
        ("1,2,3\n4,5,6\n", {}, [[1, 2, 3], [4, 5, 6]], None),
        ("My data\n1,5;2\n4;5,25\n", {}, [[1.5, 2], [4, 5.25]], None),
        ("7\n8\n", {}, [[7], [8]], None),
        ("3,1,cat\n4,1,dog\n", {}, [[3, 1], [4, 1]], ["cat", "dog"]),
        ("3,1,7\n4,1,9\n", {"label": -1}, [[3, 1], [4, 1]], [7, 9]),
        ("3,1,7\n4,1,9\n", {"label": "0"}, [[1, 7], [1, 9]], [3, 4]),
        ("2,0,a\n3,1,7\n4,1,9\n", {"label": "0", "header": True}, [[3, 7], [4, 9]], [1, 1]),
        ("# a label\n3e0 2.000e+00\n4e0 1.000e+01\n", {}, [[3], [4]], [2, 10]),
        ("# counts of day\n3 1 2 5\n4 1 2 5\n", {}, [[3, 1, 2, 5], [4, 1, 2, 5]], None),
        ("# a b\n1 5 3\n2 2 2\n", {}, [[5, 3], [2, 2]], None),
        ("a,label\n3,1E2\n4,100\n", {}, [[3], [4]], ["1E2", "100"]),
        ("a,label\n3,caf\u00e9\n4,cafe\u0301\n", {}, [[3], [4]], ["café", "café"]),
        ("time,a\n0,3\n1,4\n2,1\n", {"index": False}, [[0, 3], [1, 4], [2, 1]], None),
        ("time,a,b\n.4,3,1\n.2,4,1\n.9,1,1\n", {}, [[0.4, 3, 1], [0.2, 4, 1], [0.9, 1, 1]], None),
        ("a,Digit\n3,7\n4,9\n", {}, [[3], [4]], [7, 9]),
        ("a,class\n3,7\n4,9\n", {"label": False}, [[3, 7], [4, 9]], None),
        ("a,label\n3,007\n4,7\n", {}, [[3], [4]], ["007", "7"]),
        ("a,label\n3,None\n4,NA\n", {}, [[3], [4]], ["None", "NA"]),
        (
            "a,odour,when\n3,2,am\n4,1,pm\n",
            {"label": "ODOUR", "ignore": "when"},
            [[3], [4]],
            [2, 1],
        ),
        (",0,1\n0,5,3\n1,2,2\n", {}, [[5, 3], [2, 2]], None),
        ("0,1,2\n0.5,0.1,0.25\n1,0,0\n", {}, [[0.5, 0.1, 0.25], [1, 0, 0]], None),
        ("label,0,1\n7,5,3\n9,2,2\n", {}, [[5, 3], [2, 2]], [7, 9]),
        ("0,1,2\n5,3,1\n", {"header": True}, [[5, 3, 1]], None),
        ("0,1,2\n5,3,1\n", {"header": False}, [[0, 1, 2], [5, 3, 1]], None),
        ("a\tb\n1,234\t5\n", {"decimal": "."}, [[1234, 5]], None),
        ("a,b\nTRUE,false\nFalse,True\n", {}, [[1, 0], [0, 1]], None),
        ("a,b\n16777217,0.1\n", {}, [[16777217, 0.1]], None),
    ],
)
def test_other_tables(text, options, values, labels):
    data = read(text, **options)
    assert data.examples.tolist() == values
    assert (data.labels if data.labels is None else data.labels.tolist()) == labels


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace(",7,", ",,"), r"t\.csv, row 3, column \[1\] \('b'\): a value is missing"),
        (CLEAN.replace("1.5,20,0", "NA,NA,NA"), r"row 2, column \[0\] .*missing"),
        (CLEAN.replace("1.5,20,0", "1.5,,"), r"row 2, column \[1\] .*missing"),
        (CLEAN.replace("1.5,20,0", ",,"), r"row 2, column \[0\] .*missing"),
        ("NA,NA,x\n1,2,y\n3,4,x\n", r"row 1, column \[0\]: .*missing"),
        (
            "\n\n" + CLEAN.replace(",7,", ",seven,"),
            r"row 5, column \[1\] .*'seven' is not a number",
        ),
        (CLEAN.replace(",7,", ",inf,"), r"row 3, column \[1\] .*'inf'"),
        (CLEAN.replace(",7,", ",1_0,"), r"row 3, column \[1\] .*'1_0'"),
        (CLEAN.replace(",7,", ","), r"row 3, column \[3\]: the row has 3 values"),
        (CLEAN.replace(",y", ",y,9"), r"row 3, column \[4\]: the row has 5 values"),
        (CLEAN + "5,6,4,Total\n", r"row 5: 'Total' looks like a summary row"),
        ("1,2,oops,4\n5,6,7,8\n1,1,1,1\n", r"row 1, column \[2\]: 'oops'"),
        ("a,b\noops,2\n5,6\n1,1\n", r"row 2, column \[0\] \('a'\): 'oops'"),
        ("a,b,c\nx,y,2\n5,6,1\n1,1,1\n", r"row 2, column \[0\] \('a'\): 'x'"),
        ("oops,2\n5,6\n1,1\n", r"row 1, column \[0\]: 'oops'"),
        (",2,3\n5,6,7\n1,1,1\n", r"row 1, column \[0\]: a value is missing"),
        ("1,2\n5,6,7\n1,1,1\n", r"row 1, column \[2\]: the row has 2 values"),
        ("a\tb\n1,234\t5\n", r"row 2: '1,234' could be a decimal"),
        ("a;b\n1,5;2\n2.5;3\n", r"row 3, column \[0\] .*with ',' as the decimal mark"),
        ("0,1,2\n5,3,1\n", r"row 1: .*`header=True`"),
        ("a,label,class\n1,2,3\n", r"several columns that could be the label"),
        ("a,p,q\n1,x,u\n2,x,u\n", r"could be the label: 'p', 'q'"),
        ("a,b,label\n1,5 Hz,x\n2,7 Hz,y\n", r"in 'b', such as '5 Hz'"),
        ("a,b\n12%,1\n15%,2\n", r"in 'a', such as '12%'"),
        ("a,b\n0.5,1,2\n0.7,3,4\n", r"header has 2 names, but its rows have 3"),
        ('a,b,label,note\n1,2,x,"odd\n3,4,y,\n5,6,x,\n', r"row 2: .*quotation mark"),
        ("a,b\n", r"no column of numbers"),
        ("\n\n", r"t\.csv is empty"),
        (CLEAN.replace("x", "é").encode("cp1252"), r"not UTF-8"),
    ],
)
def test_a_fault_is_named_with_its_place(text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_what_comes_after_the_sampled_rows_is_read_as_carefully(monkeypatch):
    monkeypatch.setattr("explorer.data.tables.rows.CHUNK_CELLS", 200)
    start = "a;b\n" + "".join(f"{n % 7};2\n" for n in range(1500))
    assert read(start + "1,5;2\n").examples[-1].tolist() == [1.5, 2]
    with pytest.raises(ValueError, match=r"row 1502, column \[1\]"):
        read(start + "1;x\n")


def test_transposing_turns_row_names_into_feature_names():
    data = read("neuron,t1,t2,t3\nn1,1,0,4\nn2,2,2,0\n", transpose=True)
    assert data.examples.tolist() == [[1, 2], [0, 2], [4, 0]]
    assert data.feature_names == ("n1", "n2")


def test_a_counting_column_is_an_index_unless_told_otherwise():
    text = "trial,a\n" + "".join(f"{n},{n % 3}\n" for n in range(1, 11))
    assert read(text).feature_names == ("a",)
    assert "'trial'" in " ".join(read(text).notes)
    assert read(text, index=False).feature_names == ("trial", "a")


def test_a_workbook_with_a_cover_sheet_a_title_and_margins(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Counts")
    for row in [
        ["Spike counts"],
        [],
        [None, "a", "b", "c", "Class"],
        *([None, *v, k] for v, k in zip(VALUES, "xyx", strict=True)),
    ]:
        sheet.append(row)
    book.save(tmp_path / "T.XLSX")
    data = load_data(tmp_path / "T.XLSX")
    assert (data.examples.tolist(), data.labels.tolist()) == (VALUES, ["x", "y", "x"])
    sheet["C5"] = None
    book.save(tmp_path / "T.XLSX")
    with pytest.raises(
        ValueError, match=r"T\.XLSX, row 5, column \[2\] \('b'\): a value is missing"
    ):
        load_data(tmp_path / "T.XLSX")


def test_dataframes():
    frame = pd.DataFrame(VALUES, columns=list("abc")).assign(Label=list("xyx"))
    for each in frame, frame.convert_dtypes(), frame.astype(str), frame.reset_index():
        assert load_data(each).examples.tolist() == VALUES
        assert load_data(each).labels.tolist() == ["x", "y", "x"]
    for each in frame.replace(7, np.nan), frame.replace(7, np.nan).convert_dtypes():
        with pytest.raises(ValueError, match=r"row 2, column \[1\] .*missing"):
            load_data(each)


def test_labels_that_look_alike():
    data = read("a,label\n1,left turn\n2,left\u00a0 turn\n3,Left turn\n")
    assert data.labels.tolist() == ["left turn", "left turn", "Left turn"]
    assert "'left turn' and 'Left turn' differ only in case" in data.notes[-1]


def test_a_gzipped_table():
    assert read(gzip.compress(CLEAN.encode()), "t.csv.gz").examples.tolist() == VALUES


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    rows=st.integers(2, 6).flatmap(
        lambda width: st.lists(
            st.lists(st.integers(-99_999, 99_999), min_size=width, max_size=width),
            min_size=1,
            max_size=7,
        )
    ),
    dialect=st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ",")]),
    start=st.sampled_from(["", "\ufeff", "A title\n", "\n\nTwo\nlines\n\n"]),
    header=st.booleans(),
    index=st.booleans(),
    ending=st.sampled_from(["\n", "\r\n", "\n\n"]),
)
def test_whatever_pandas_writes_is_read_back(rows, dialect, start, header, index, ending):
    frame = (pd.DataFrame(rows) / 100).add_prefix("n")
    text = frame.to_csv(
        sep=dialect[0],
        decimal=dialect[1],
        header=header,
        index=index and header,
        lineterminator=ending,
        float_format="%.2f",
    )
    np.testing.assert_array_equal(read(start + text).examples, frame.to_numpy())


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.text('0123,;.\t\n "-eax', max_size=40))
def test_any_text_gives_finite_numbers_or_our_own_message(text):
    try:
        assert np.isfinite(read(text).examples).all()
    except ValueError as error:
        assert str(error).startswith("t.csv")
        assert "damaged" not in str(error)


@pytest.mark.parametrize("delimiter", [",", " "])
def test_a_line_may_be_longer_than_the_csv_modules_limit_on_a_cell(tmp_path, delimiter):
    images = np.random.default_rng(0).integers(9, size=(3, 6400)) / 8
    np.savetxt(tmp_path / "wide.csv", images, delimiter=delimiter)
    data = load_data(tmp_path / "wide.csv", transpose=False)
    np.testing.assert_array_equal(data.examples, images)


def test_a_table_is_read_whatever_its_suffix_but_json_is_not():
    assert read(CLEAN, "iris.data").examples.tolist() == VALUES
    with pytest.raises(ValueError, match="nothing that can be read"):
        read("[[1, 2, 3],\n[4, 5, 6]]", "a.data")


def test_styled_empty_cells_do_not_widen_a_sheet(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    for number, row in enumerate(VALUES, start=1):
        book.active.append(row)
        book.active[f"XFD{number}"].font = openpyxl.styles.Font(bold=True)
    book.save(tmp_path / "t.xlsx")
    seen = []
    monkeypatch.setattr(
        "explorer.data.tables.workbook.cell_of", lambda v: seen.append(v) or float(v)
    )
    assert load_data(tmp_path / "t.xlsx").examples.tolist() == VALUES
    assert len(seen) == 9


@pytest.mark.parametrize(
    "last",
    [
        "r,1,2,x,",
        '"r",1e3,-.5," x ","fine"',
        'r,"1,200.5",2,x,',
        'r,1,2,"x,y",',
        'r,1,2,x,"two\nlines, 3"',
        'r,1,2,x,"open\nr,1,2,x,\nr,1,2,x,',
        "r,1,2,007,",
        "r,1,2,,",
        "r,nan,2,x,",
        "r,1_0,2,x,",
        "r,0x10,2,x,",
        "r,1,2",
        "r,1,2,x,,5",
        "Total,1,2,x,",
        ",,,,\n\n",
    ],
)
def test_pandas_parser_and_the_careful_one_agree(last, monkeypatch):
    text = "id,a,b,label,note\n" + "".join(f"r{n},{n % 7}.5,2,{n % 2},\n" for n in range(70)) + last

    def outcome():
        try:
            data = read(text)
        except ValueError as error:
            return str(error)
        return data.examples.tolist(), data.labels.tolist(), data.example_names

    careful = outcome()
    monkeypatch.setattr("explorer.data.tables.text.LEAST_FOR_PANDAS", 0)
    for size in 10**6, 100, 1:
        monkeypatch.setattr("explorer.data.tables.text.BLOCK", size)
        assert outcome() == careful


@pytest.mark.parametrize("variant", VARIANTS)
def test_pandas_reads_each_variant_alike(variant, monkeypatch):
    monkeypatch.setattr("explorer.data.tables.text.LEAST_FOR_PANDAS", 0)
    test_a_variant_reads_as_the_clean_table(variant)


@pytest.mark.parametrize("text", [CLEAN, GERMAN, CLEAN.replace(",", "  ")])
def test_a_plain_table_takes_the_quick_way(text, monkeypatch):
    monkeypatch.setattr("explorer.data.tables.text.LEAST_FOR_PANDAS", 0)
    monkeypatch.setattr("explorer.data.tables.text.BLOCK", 200)
    monkeypatch.delattr("explorer.data.tables.text.add_rows")
    data = read("A title\n\n" + text + text.partition("\n")[2] * 29)
    assert (data.examples.tolist(), data.labels.tolist()) == (VALUES * 30, list("xyx") * 30)
