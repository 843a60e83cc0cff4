"""The named sets. Downloads come from a server on loopback."""

import gzip
import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from explorer import load_data
from explorer.data import named
from tests.data.test_files import idx


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A tiny MNIST and Kyoto, published with their own checksums."""
    folder, sums = tmp_path / "published", {}
    folder.mkdir()
    for name in named.MNIST_FILES:
        content = idx(np.full((3, 28, 28), 255) if "images" in name else np.array([4, 0, 9]))
        (folder / f"{name}.gz").write_bytes(packed := gzip.compress(content))
        sums[name] = hashlib.md5(packed).hexdigest(), hashlib.md5(content).hexdigest()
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
