"""Files of named variables, and the limits that hold before any is read."""

import tracemalloc

import h5py
import numpy as np
import pytest
from scipy import sparse
from scipy.io import savemat

from explorer import load_data
from explorer.data import formats
from explorer.data.dataset import DataError, Limits
from explorer.data.errors import NeedsOption
from tests.data.test_files import X, Y, idx, upload, written

IMAGES = np.random.default_rng(0).integers(256, size=(6, 5, 4), dtype="u1")


def cell(items):
    array = np.empty(len(items), object)
    for i, item in enumerate(items):
        array[i] = item
    return array


def save_hdf5(stream, variables):
    with h5py.File(stream, "w") as file:
        for key, value in variables.items():
            file[key] = value


def matlab73(variables):
    """MATLAB's layout: reversed axes, a class on everything, and cells as references."""

    def put(group, key, value):
        if isinstance(value, dict):
            item, kind = group.create_group(key), "struct"
            for field, inner in value.items():
                put(item, field, inner)
        elif isinstance(value, str):
            item = group.create_dataset(key, data=np.array([[ord(c)] for c in value], "u2"))
            kind = "char"
        elif np.asarray(value).dtype == object:
            store = group.file.require_group("#refs#")
            refs = [[put(store, f"{key}{len(store)}", inner).ref] for inner in value]
            item, kind = group.create_dataset(key, data=refs, dtype=h5py.ref_dtype), "cell"
        elif np.size(value):
            item, kind = group.create_dataset(key, data=np.atleast_2d(value).T * 1.0), "double"
        else:
            item, kind = group.create_dataset(key, data=np.zeros(2, "u8")), "double"
            item.attrs["MATLAB_empty"] = 1
        item.attrs["MATLAB_class"] = np.bytes_(kind)
        return item

    def write(stream):
        with h5py.File(stream, "w", userblock_size=512) as file:
            for key, value in variables.items():
                put(file, key, value)

    return b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + written(write)[128:]


@pytest.fixture(params=["7", "7.3"])
def matlab(request):
    def read(variables, **options):
        content = written(savemat, variables) if request.param == "7" else matlab73(variables)
        return upload("a.mat", content, **options)

    return read


def test_matlab_puts_examples_last(matlab):
    data = matlab({"frames": np.moveaxis(IMAGES, 0, 2)})
    assert data.image_shape == (5, 4)
    np.testing.assert_array_equal(data.examples, IMAGES.reshape(6, -1))
    colour = np.stack([IMAGES, IMAGES // 2, IMAGES // 3], axis=3)[:4]
    data = matlab({"frames": np.moveaxis(colour, 0, 3)}, colour=True)
    np.testing.assert_array_equal(data.examples, colour.reshape(4, -1))


def test_a_stack_from_python_is_known_by_its_labels_or_its_image_shape(matlab):
    assert matlab({"x": IMAGES, "y": np.arange(6)}).image_shape == (5, 4)
    assert len(matlab({"x": IMAGES}, image_shape=(5, 4)).examples) == 6


def test_cells_of_labels_and_of_images(matlab):
    names = ["up", "down", "up", "still", "up", "down"]
    data = matlab({"pictures": cell(IMAGES), "labels": cell(names), "gain": 2})
    np.testing.assert_array_equal(data.examples, IMAGES.reshape(6, -1))
    assert data.labels.tolist() == names
    assert "passed over: 'gain'" in " ".join(data.notes)


def test_a_grid_of_cells_is_read_in_matlabs_order():
    content = written(savemat, {"pictures": cell(IMAGES).reshape(2, 3, order="F")})
    np.testing.assert_array_equal(upload("a.mat", content).examples, IMAGES.reshape(6, -1))


def test_structs(matlab):
    data = matlab({"data": {"counts": X, "labels": Y, "who": "me"}})
    assert (data.examples.tolist(), data.labels.tolist()) == (X.tolist(), Y)
    two = {"data": {"counts": X, "rates": X / 2}}
    with pytest.raises(NeedsOption, match=r"'data\.counts'.*'data\.rates'"):
        matlab(two)
    assert matlab(two, key="data.rates").examples.tolist() == (X / 2).tolist()


def test_held_out_data_never_takes_the_training_labels(matlab):
    variables = {"data": X, "labels": Y, "testdata": X + 1}
    assert matlab(variables, key="testdata").labels is None
    variables["testlabels"] = Y[::-1]
    assert matlab(variables, key="testdata").labels.tolist() == Y[::-1]
    assert matlab(variables, key="data").labels.tolist() == Y


def test_plain_hdf5():
    content = written(save_hdf5, {"run/counts": X, "run/labels": ["a", "b", "a", "é"]})
    for options in {}, {"key": "/run/counts"}, {"key": "run"}:
        data = upload("a.h5", content, **options)
        assert (data.examples.tolist(), data.labels.tolist()) == (X.tolist(), list("abaé"))


def test_an_hdf5_file_cannot_reach_other_files(tmp_path):
    (tmp_path / "raw").write_bytes(bytes(12))
    save_hdf5(tmp_path / "other.h5", {"x": X})

    def write(stream):
        with h5py.File(stream, "w", userblock_size=512) as file:
            file["link"] = h5py.ExternalLink(tmp_path / "other.h5", "x")
            file.create_dataset("raw", (4, 3), "u1", external=[(tmp_path / "raw", 0, 12)])

    with pytest.raises(DataError, match="no matrix"):
        upload("a.h5", written(write))
    with pytest.raises(DataError, match="refers to other files"):
        upload("a.mat", matlab73({})[:128] + written(write)[128:])


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_what_save_npz_saved(kind):
    assert upload("a.npz", written(sparse.save_npz, kind(X))).examples.tolist() == X.tolist()


def test_a_sparse_matrix_meets_the_limit_before_it_is_made_dense():
    matrix = sparse.coo_array(([1.0], ([0], [0])), (20_000, 100_000))
    with pytest.raises(DataError, match=r"limit.*SparseRBM\.fit"):
        load_data(matrix)
    with pytest.raises(DataError, match="limit"):
        upload("a.npz", written(sparse.save_npz, matrix))


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "a.mat", "b.mat", "a.h5", "a.idx", "a.csv"])
def test_too_many_features_is_refused_before_the_numbers_are_read(name):
    wide = np.zeros((2, 1_000_000), "u1")
    content = {
        "a.npy": lambda: written(np.save, wide),
        "a.npz": lambda: written(np.savez_compressed, wide),
        "a.mat": lambda: written(savemat, {"x": wide}),
        "b.mat": lambda: matlab73({"x": wide}),
        "a.h5": lambda: written(save_hdf5, {"x": wide}),
        "a.idx": lambda: idx(wide),
        "a.csv": lambda: b"0," * 200_000,
    }[name]()
    import pymatreader  # noqa: F401 (so that its import is not counted)

    tracemalloc.start()
    try:
        with pytest.raises(DataError, match="limit of 1,000 features"):
            upload(name, content, Limits(features=1000, values=10))
        assert tracemalloc.get_traced_memory()[1] < wide.nbytes / 2
    finally:
        tracemalloc.stop()


def test_features_are_counted_after_transposing():
    content, limits = written(np.save, np.ones((3, 50))), Limits(features=10)
    assert upload("a.npy", content, limits, transpose=True).examples.shape == (50, 3)


def test_running_out_of_memory_is_not_called_damage(monkeypatch):
    monkeypatch.setitem(formats.READERS, ".npy", lambda *_: np.empty(2**60, "u1"))
    with pytest.raises(DataError, match=r"not enough memory to read a\.npy"):
        upload("a.npy", b"")


def test_a_matrixs_label_and_unwanted_columns_are_given_by_position():
    table = np.column_stack([Y, X, Y])
    for name, content in (
        ("a.npy", written(np.save, table)),
        ("a.mat", written(savemat, {"t": table})),
    ):
        data = upload(name, content, label="0", ignore=[-1])
        assert (data.examples.tolist(), data.labels.tolist()) == (X.tolist(), Y)
    with pytest.raises(DataError, match="positions from 0 to 4"):
        load_data(table, label="class")
