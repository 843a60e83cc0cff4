"""Arrays, images, limits and preprocessing."""

import gzip
import io
import shutil
import struct
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from PIL import Image
from scipy import sparse
from scipy.io import savemat

from explorer import load_data
from explorer.data.dataset import Limits, ReadOptions
from explorer.data.loading import load_upload
from explorer.data.preprocessing import fit_preprocessing, propose

X = np.arange(12.0).reshape(4, 3) * 50
Y = [7, 8, 7, 9]
quickly = settings(derandomize=True, max_examples=20, deadline=None, database=None)


def written(write, *args, **kwargs):
    buffer = io.BytesIO()
    write(buffer, *args, **kwargs)
    return buffer.getvalue()


def upload(name, content, limits=None, **options):
    return load_upload({name: content}, ReadOptions(**options), limits or Limits())


def idx(array):
    return (
        struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape)
        + array.astype("u1").tobytes()
    )


@quickly
@given(
    arrays.arrays(
        st.sampled_from(["u1", ">i2", "f4", "f8"]),
        arrays.array_shapes(min_dims=2, max_dims=2, min_side=2),
        elements=st.integers(0, 200),
    )
)
def test_every_array_format_keeps_the_numbers_as_given(array):
    files = {
        "a.npy": written(np.save, np.asfortranarray(array)),
        "a.NPZ": written(np.savez_compressed, data=array),
        "a.mat": written(savemat, {"data": array, "rate": 30, "who": "me"}),
        "a-idx2-ubyte.gz": gzip.compress(idx(array)),
    }
    for name, content in files.items():
        np.testing.assert_array_equal(upload(name, content).examples, array)


@pytest.mark.parametrize(
    ("name", "write"), [("a.npz", lambda f, v: np.savez(f, **v)), ("a.mat", savemat)]
)
def test_variables(name, write):
    data = upload(name, written(write, {"X": X.T, "Labels": Y}))
    assert (data.examples.tolist(), data.labels.tolist()) == (X.tolist(), Y)
    both = written(write, {"x_train": X, "y_train": Y, "x_test": X[:2]})
    with pytest.raises(ValueError, match=r"2 matrices.*x_test.*`key=`"):
        upload(name, both)
    assert upload(name, both, key="x_train").labels.tolist() == Y


def test_matlabs_sparse_matrices_and_image_stacks():
    assert (
        upload("a.mat", written(savemat, {"S": sparse.csc_array(X)})).examples.tolist()
        == X.tolist()
    )
    stack = np.random.default_rng(0).random((8, 8, 5))
    np.testing.assert_array_equal(
        upload("a.mat", written(savemat, {"I": stack})).examples[2], stack[..., 2].ravel()
    )


def test_idx_images_find_their_labels(tmp_path):
    (tmp_path / "my-images-idx3-ubyte").write_bytes(idx(np.ones((4, 2, 3))))
    (tmp_path / "my-labels-idx1-ubyte").write_bytes(idx(np.array(Y)))
    data = load_data(tmp_path / "my-images-idx3-ubyte")
    assert (data.image_shape, data.labels.tolist()) == ((2, 3), Y)
    assert upload("strips.idx", idx(np.ones((9, 2, 30)))).image_shape == (2, 30)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.npy",
            written(np.save, np.where(X == 200, np.nan, X)),
            r"a\.npy, row 2, column \[1\]: a value is missing",
        ),
        ("a.npy", written(np.save, np.array([[print]], object)), r"a\.npy holds pickled objects"),
        ("a.npy", written(np.save, np.arange(3)), "must be examples × features"),
        ("a.npy", written(np.save, X + 1j), "only real numbers"),
        ("a.mat", b"MATLAB 7.3".ljust(124) + b"\0\2IM", r"a\.mat is damaged"),
        ("a.idx", idx(X)[:-1], "length does not fit"),
        ("a.xlsx", b"a,b", r"a\.xlsx is damaged"),
        ("a.png", b"a,b", r"a\.png is damaged"),
        ("a.docx", b"", "nothing that can be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_explained(name, content, message):
    with pytest.raises(ValueError, match=message):
        upload(name, content)


@quickly
@given(
    st.sampled_from([".npy", ".npz", ".mat", ".idx", ".zip", ".xlsx", ".png", ".csv.gz"]),
    st.binary(max_size=200),
)
def test_junk_is_refused_by_name(suffix, content):
    with pytest.raises(ValueError, match="junk"):
        upload("junk" + suffix, content)


@pytest.fixture
def photo_folder(tmp_path):
    """Five files of one picture, dark above and light below, each saved in another way."""

    def picture(width, height):
        return np.repeat(
            np.where(np.arange(height) < height // 2, 51, 204)[:, None], width, axis=1
        ).astype("u1")

    cats, dogs = tmp_path / "photos" / "cats", tmp_path / "photos" / "dogs"
    cats.mkdir(parents=True)
    dogs.mkdir()
    Image.fromarray(picture(40, 40)).save(cats / "grey.png")
    Image.fromarray(picture(90, 60)).convert("RGB").save(cats / "COLOUR.JPG", quality=98)
    Image.fromarray(picture(50, 50).astype("u2") * 257).save(dogs / "deep.png")
    Image.fromarray(picture(50, 50)).convert("RGBA").save(dogs / "alpha.tif")
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(picture(60, 80))).save(dogs / "phone.jpg", exif=exif, quality=98)
    for stray in ".DS_Store", "._grey.png", "Thumbs.db", "notes.txt":
        (cats / stray).write_bytes(b"\0junk")
    return cats.parent


def test_a_folder_its_zip_and_its_upload_give_the_same_upright_images(photo_folder):
    data = load_data(photo_folder)
    images = data.examples.reshape(5, 32, 32)
    assert data.labels.tolist() == ["cats"] * 2 + ["dogs"] * 3
    np.testing.assert_allclose(images[:, :13], 51, atol=3)
    np.testing.assert_allclose(images[:, 19:], 204, atol=3)

    archive = shutil.make_archive(
        photo_folder.parent / "packed", "zip", photo_folder.parent, "photos"
    )
    files = {f"photos/{p.parent.name}/{p.name}": p.read_bytes() for p in photo_folder.glob("*/*")}
    for other in load_data(archive), load_upload(files, ReadOptions(), Limits()):
        np.testing.assert_array_equal(other.examples, data.examples)
        np.testing.assert_array_equal(other.labels, data.labels)


def test_patches(photo_folder):
    data = load_data(photo_folder, patch_size=8, n_patches=300)
    assert (data.examples.shape, data.image_shape) == ((300, 64), (8, 8))
    assert propose(data) == {"scaling": "whiten", "visible": "gaussian"}
    with pytest.raises(ValueError, match="smaller than a 45×45 patch"):
        load_data(photo_folder, patch_size=45)


def test_pictures_are_told_from_a_square_number_of_neurons(digits):
    random = np.random.default_rng(0)
    assert load_data(digits.examples).image_shape == (28, 28)
    counts = load_data(random.poisson(3 * random.random((300, 1)), (300, 100)))
    assert counts.image_shape is None
    assert propose(counts)["visible"] == "gaussian"


def test_an_uploads_name_is_never_a_path(tmp_path):
    (tmp_path / "secret.csv").write_text("1,2\n3,4\n")
    for name in str(tmp_path / "secret.csv"), "../secret.csv", "mnist":
        with pytest.raises(ValueError, match=r"empty|nothing that can be read"):
            upload(name, b"")


def test_limits_refuse_before_unpacking():
    small = Limits(unpacked_bytes=10**6, values=1000, image_pixels=10_000)
    bomb = io.BytesIO()
    with zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", b"0" * 2 * 10**6)
    header_only = written(
        np.lib.format.write_array_header_1_0,
        {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)},
    )
    too_much = {
        "a.zip": bomb.getvalue(),
        "a.xlsx": bomb.getvalue(),
        "a.csv.gz": gzip.compress(b"0" * 2 * 10**6),
        "a.npy": header_only,
        "a.csv": b"5,1\n" * 600,
        "a.png": written(Image.new("L", (101, 100)).save, "PNG"),
    }
    for name, content in too_much.items():
        with pytest.raises(ValueError, match="limit"):
            upload(name, content, small)


def test_scalings():
    x = np.random.default_rng(0).normal(5, [1, 10, 0], (200, 3))
    scaled = {
        kind: fit_preprocessing(kind, x, None, 0.1).apply(x)
        for kind in ("range", "standardise", "binary")
    }
    assert (scaled["range"].min(), scaled["range"].max()) == (0, 1)
    np.testing.assert_allclose(scaled["standardise"].std(axis=0), [1, 1, 0], atol=1e-5)
    np.testing.assert_array_equal(scaled["binary"], x > 0)


def test_whitening_removes_each_patchs_mean_and_its_correlations():
    patches = load_data("photos", patch_size=5, n_patches=5000).examples
    whitening = fit_preprocessing("whiten", patches, None, 1e-6)
    white = whitening.apply(patches)
    np.testing.assert_allclose(white.mean(axis=1), 0, atol=1e-4)
    np.testing.assert_allclose(np.cov(white.T), (np.eye(25) - 1 / 25) * 25 / 24, atol=0.01)
    lost = whitening.invert(white) - patches
    np.testing.assert_allclose(lost - lost.mean(axis=1, keepdims=True), 0, atol=1e-4)
