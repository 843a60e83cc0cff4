import os
from pathlib import Path

import numpy as np
import pytest

from tests.recordings.haste import hasten


def need(thing, why):
    """Skip without `thing`, except in CI, where nothing that it installs may be missing."""
    if not thing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(why)
    return thing


@pytest.fixture(scope="session")
def runtime():
    """The flags that give the site its runtime, with no network."""
    root, named = Path(__file__).parents[1], os.environ.get("RBM_EXPLORER_RUNTIME")
    folders = (
        named.split(os.pathsep) if named else [root / "node_modules/pyodide", root / ".wheels"]
    )
    need(all(Path(each).is_dir() for each in folders), "`make test` fetches Pyodide and its NumPy")
    return [f"--runtime={each}" for each in folders]


@pytest.fixture(scope="session")
def digits():
    from explorer import load_data

    return load_data("digits")


@pytest.fixture
def haste(monkeypatch):
    hasten(monkeypatch)


@pytest.fixture
def bars():
    """200 binary 4×4 images, each with a few whole rows lit."""
    rows = np.random.default_rng(0).random((200, 4)) < 0.3
    return np.repeat(rows, 4, axis=1).astype(np.float32)
