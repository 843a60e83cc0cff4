import re
import runpy
from pathlib import Path

import nbformat
import numpy as np
import pytest
from jupyter_client import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbclient import NotebookClient

from explorer import check_answer
from explorer.lessons.checks import EXERCISES

FOLDER = Path(__file__).parents[1] / "notebooks"
NOTEBOOKS = sorted([*FOLDER.glob("*.ipynb"), *FOLDER.glob("solutions/*.ipynb")])


def test_the_notebooks_are_built_from_their_sources_and_have_no_outputs():
    built = runpy.run_path(str(FOLDER / "source" / "build.py"))["built"]()
    assert {path: path.read_text(encoding="utf-8") for path in NOTEBOOKS} == built, (
        "run make notebooks"
    )
    solutions = "".join(text for path, text in built.items() if path.parent.name == "solutions")
    assert set(re.findall(r'check_answer\(\\"(\w+)', solutions)) == set(EXERCISES)


@pytest.fixture(scope="module")
def kernel():
    """One for all notebooks, since importing takes longer than most of them do."""
    manager = AsyncKernelManager()
    yield manager
    run_sync(manager.shutdown_kernel)(now=True)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.relative_to(FOLDER).as_posix())
def test_a_notebook_runs_and_only_its_solution_passes_the_checks(path, kernel, tmp_path):
    notebook = nbformat.read(path, 4)
    assert "**Goals.**" in notebook.cells[0].source
    afresh = f"%reset -f\n__import__('os').chdir({str(tmp_path)!r})"
    notebook.cells.insert(0, nbformat.v4.new_code_cell(afresh))
    NotebookClient(notebook, kernel, timeout=120).execute()
    for cell in notebook.cells:
        if cell.source.splitlines()[-1].startswith("explorer.check_answer"):
            expected = "✓ Right" if path.parent.name == "solutions" else "✗ Not answered"
            assert cell.outputs[-1].data["text/plain"].startswith(expected)


WRONG = {
    "ratio": (lambda x: x.sum() ** 2 / (x * x).sum(), "means, not sums"),
    "selective_not_sparse": (np.eye(10), "sparse too"),
    "hidden": (lambda v, w, b: 1 / (1 + np.exp(v @ w + b)), "sign"),
    "contrast": (lambda v, h, v2, h2: v.T @ h - v2.T @ h2, "divide"),
    "targets": (lambda h, mu: (np.argsort(h) / (len(h) - 1)) ** (1 / mu - 1), "twice"),
    "batch_size": (500, "would average"),
    "remove_means": (lambda x: x - x.mean(axis=1), "raised ValueError.*keepdims"),
    "l1_rate": (np.mean, "mean activity"),
    "sparse_response": (lambda h, lam: h - lam, "chain rule"),
    "label_targets": (
        lambda labels, units, classes: np.eye(classes)[labels],
        r"shape is \(4, 3\), not \(4, 6\)",
    ),
}


@pytest.mark.parametrize("exercise", EXERCISES)
def test_a_plausible_wrong_answer_gets_a_useful_hint(exercise):
    answer, hint = WRONG[exercise]
    feedback = check_answer(exercise, answer)
    assert not feedback
    assert re.search(hint, feedback.message)
