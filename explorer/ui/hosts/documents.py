"""The pages as HTML for each host. Laying them out takes seconds, so they are kept on disk.

Panel is imported only by a process that finds none there.
"""

import gzip
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import joblib
import platformdirs

from explorer.live.files.lesson import GLOSSARY, Lesson
from explorer.live.files.take_home import with_recording
from explorer.studies.provenance import source_digest

T = TypeVar("T")
KEPT_DOCUMENTS = 24  # enough for a few installs side by side
_SUFFIXES = ".py", ".js", ".html", ".css", ".wasm"
_SOURCE = source_digest(Path(__file__).parents[2], _SUFFIXES, ("bokeh", "panel"))


def served_files(lesson: Lesson) -> dict[str, bytes]:
    """Return each route's content, compressed."""

    def served() -> dict[str, bytes]:
        return _served_files(lesson)

    return kept(served, lesson)


def notebook_page(plot: str | None = None) -> bytes:
    """Return the Explore page for a widget's frame, or the page of one of its plots."""
    return _single_file(plot or "explore")


def player(recording: bytes) -> bytes:
    """A page that plays packed frames, with no server and no network."""
    return with_recording(player_template(), recording)


def player_template() -> bytes:
    """Return the player's page, with a placeholder for its recording."""
    return _single_file("player")


def _single_file(name: str) -> bytes:
    """Return the page of that name in `pages/single_file.py`, from the cache if it is there."""

    def single_file() -> bytes:
        return _laid_out_apart(name)

    return kept(single_file, name)


def kept(build: Callable[[], T], *inputs: object) -> T:
    """It is built once for each state of the source, and of any other `inputs` that it reads."""
    with suppress(OSError):  # a hub may have no writable home
        memory = joblib.Memory(platformdirs.user_cache_path("rbm-explorer") / "pages", verbose=0)
        memory.reduce_size(items_limit=KEPT_DOCUMENTS)
        key = _SOURCE, GLOSSARY.read_bytes(), *inputs
        return memory.cache(_built, ignore=["build"])(build.__name__, key, build)
    return build()


def _built(name: str, inputs: tuple[object, ...], build: Callable[[], T]) -> T:
    """`name` and `inputs` are the cache's key."""
    return build()


def _served_files(lesson: Lesson) -> dict[str, bytes]:
    from explorer.live.screens.catalogue import ROUTES
    from explorer.ui.pages.catalogue import PAGES, first_words
    from explorer.ui.pages.learn import learn
    from explorer.ui.shell.document import Scripts, html
    from explorer.ui.shell.page import layout

    scripts = Scripts("socket", is_inline=False)
    files = {address.removeprefix("."): code for address, code in scripts.files().items()}
    for name, route in ROUTES.items():
        files[route] = html(
            learn() if name == "learn" else layout(PAGES[name](), is_served=True),
            f"{name.capitalize()} · RBM explorer",
            scripts.tags(name),
            words=first_words(name, lesson, ROUTES),
        )
    return {route: gzip.compress(text.encode(), 6, mtime=0) for route, text in files.items()}


def _laid_out_apart(name: str) -> bytes:
    """Lay out the page of that name in a new Python, and return it.

    In this process it would take on the user's Panel settings, and alter their session's style
    sheets. `multiprocessing` would run the user's script again.
    """
    command = [sys.executable, "-P", "-m", "explorer.ui.pages.single_file", name]
    same_modules = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.check_output(command, env=same_modules)
