"""The named sets. Downloads come from a server on loopback."""

import gzip
import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import numpy as np
import pytest
from imagecodecs import png_encode
from PIL import Image
from scipy.io import savemat

from explorer import load_data
from explorer.data.builtin import linear_track as track
from explorer.data.builtin import named
from tests.data.test_files import idx
from tests.data.test_variables import cell


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A tiny MNIST and Kyoto, published with their own checksums."""
    folder, sums = tmp_path / "published", {}
    folder.mkdir()
    for name in named.MNIST_FILES:
        content = idx(np.full((3, 28, 28), 255) if "images" in name else np.array([4, 0, 9]))
        (folder / f"{name}.gz").write_bytes(gzip.compress(content))
        sums[name] = hashlib.md5(content).hexdigest()
    Image.fromarray(np.tile(np.where(np.arange(80) < 60, 0, 255).astype("u1"), (30, 1))).save(
        folder / "scene.png"
    )
    scene = {"scene.png": hashlib.sha256((folder / "scene.png").read_bytes()).hexdigest()}

    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/"
    for name, value in {
        "MNIST_URL": url,
        "KYOTO_URL": url,
        "MNIST_FILES": sums,
        "kyoto_checksums": lambda: scene,
    }.items():
        monkeypatch.setattr(named, name, value)
    monkeypatch.setenv("RBM_EXPLORER_DATA", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def stop():
        server.shutdown()
        server.server_close()

    yield SimpleNamespace(folder=folder, stop=stop)
    stop()


def test_the_built_in_digits_are_shuffled_and_in_range(digits):
    assert (digits.examples.shape, digits.image_shape) == ((5000, 784), (28, 28))
    assert (digits.examples.min(), digits.examples.max()) == (0, 1)
    assert len(set(digits.labels[:100])) == 10


def test_a_download_is_made_once(mirror):
    assert load_data("mnist").labels.tolist() == [4, 0, 9]
    mirror.stop()
    assert load_data("MNIST").examples.min() == 1


def test_test_patches_come_from_another_part_of_each_image(mirror):
    assert load_data("kyoto", n_patches=500).examples.max() == 0
    assert load_data("kyoto", n_patches=500, split="test").examples.min() == 1


def test_a_damaged_download_is_refused_and_not_kept(mirror, tmp_path):
    (mirror.folder / "train-images-idx3-ubyte.gz").write_bytes(b"cut short")
    with pytest.raises(ValueError, match="checksum"):
        load_data("mnist")
    assert not list((tmp_path / "cache").rglob("*.gz"))


def test_with_no_network_the_message_says_what_to_put_where(mirror):
    mirror.stop()
    with pytest.raises(
        ValueError, match=r"Put http.*train-images-idx3-ubyte\.gz.* in .*cache.mnist"
    ):
        load_data("mnist")


def test_a_proxys_fault_is_not_called_a_bad_checksum(mirror, monkeypatch):
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("http_proxy", "http://")  # has no host, so nothing is asked of anyone
    with pytest.raises(ValueError, match=r"could not be downloaded.*proxy") as caught:
        load_data("mnist")
    assert "checksum" not in str(caught.value)


def test_a_users_folder_may_hold_unpacked_files_but_not_other_ones(mirror):
    mirror.stop()
    packed = mirror.folder / "train-labels-idx1-ubyte.gz"
    unpacked = mirror.folder / "train-labels.idx1-ubyte"
    unpacked.write_bytes(gzip.decompress(packed.read_bytes()))
    packed.unlink()
    assert load_data("mnist", folder=mirror.folder).labels.tolist() == [4, 0, 9]
    unpacked.write_bytes(idx(np.array([1, 1, 1])))
    with pytest.raises(ValueError, match="checksum differs"):
        load_data("mnist", folder=mirror.folder)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])  # the real thumbnails have 16 bits
def test_kyoto_runs_from_0_to_1_in_colour_and_in_grey(mirror, dtype):
    pixels = np.tile([1, 0, 0.2], (30, 80, 1)) * np.iinfo(dtype).max
    (scene := mirror.folder / "scene.png").write_bytes(png_encode(pixels.round().astype(dtype)))
    named.kyoto_checksums()["scene.png"] = hashlib.sha256(scene.read_bytes()).hexdigest()
    data = load_data("kyoto", colour=True, patch_size=2, n_patches=3)
    np.testing.assert_allclose(data.examples, [[1, 0, 0.2] * 4] * 3)
    grey = load_data("kyoto", patch_size=2, n_patches=3).examples
    np.testing.assert_allclose(grey, 0.299 + 0.114 * 0.2, rtol=1e-6)


def test_the_linear_track_has_a_position_for_each_bin(mirror, monkeypatch):
    savemat(mirror.folder / track.SPIKES, {"spikes": cell([{"time": [10.2, 15.1]}, {"time": []}])})
    frames = [(100 * t, x, 2 * x) for t, x in enumerate([9, 0, 10, 20, 30, 7], start=10)]
    (mirror.folder / track.TRAJECTORY).write_bytes(
        b"clockrate: 100\nFields: <time uint32><xloc uint16><yloc uint16>\n<End settings>\n"
        + np.array(frames, "<u4,<u2,<u2").tobytes()
    )
    with pytest.raises(ValueError, match="checksum differs"):
        load_data("linear-track", folder=mirror.folder)
    sums = {n: hashlib.sha256((mirror.folder / n).read_bytes()).hexdigest() for n in track.SHA256}
    monkeypatch.setattr(track, "SHA256", sums)
    monkeypatch.setattr(track, "URL", named.MNIST_URL)
    data = load_data("linear-track", bin_width=1)
    assert data.examples.T.tolist() == [[1, 0, 0, 0, 0, 1], [0] * 6]
    np.testing.assert_array_equal(data.position[:, 1], [np.nan, 10, 30, 50, np.nan, np.nan])
