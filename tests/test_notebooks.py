import ast
import re
import runpy
from pathlib import Path

import nbformat
import pytest
from jupyter_client import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbclient import NotebookClient

from explorer.lessons.checks import EXERCISES
from tests.browser.driver import THRIFT
from tests.recordings.haste import SHORTER

FOLDER = Path(__file__).parents[1] / "notebooks"
NOTEBOOKS = sorted([*FOLDER.glob("*.ipynb"), *FOLDER.glob("solutions/*.ipynb")])
HASTE = f"""import pytest
for name, value in {SHORTER}.items():
    pytest.MonkeyPatch().setattr("explorer.recordings." + name, value)
"""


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
    import matplotlib.font_manager  # noqa: F401  (or the kernel would announce building its cache)

    manager = AsyncKernelManager()
    yield manager
    run_sync(manager.shutdown_kernel)(now=True)


def as_far_as_the_answers_matter(cells, solution):
    """A student's later cells are the solution's, and run as they do there."""
    pairs = zip(cells, solution, strict=True)
    stubs = "\n".join(cell.source for cell, solved in pairs if cell.source != solved.source)
    names = re.findall(r"^(?:def )?(\w+)(?:\(| = \.\.\.)", stubs, re.MULTILINE)

    def uses_an_answer(cell):
        nodes = ast.walk(ast.parse(cell.source))
        return "check_answer" in cell.source or any(getattr(n, "id", "") in names for n in nodes)

    code = [n for n, cell in enumerate(cells) if cell.cell_type == "code" and uses_an_answer(cell)]
    return cells[: code[-1] + 1]


@pytest.mark.slow
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.relative_to(FOLDER).as_posix())
def test_a_notebook_runs_with_no_warning_and_only_its_solution_passes(path, kernel, tmp_path):
    notebook, solution = nbformat.read(path, 4), FOLDER / "solutions" / path.name
    assert "**Goals.**" in notebook.cells[0].source
    if solution != path and solution.exists():
        solved = nbformat.read(solution, 4).cells
        notebook.cells = as_far_as_the_answers_matter(notebook.cells, solved)
    afresh = f"{THRIFT}{HASTE}%reset -f\n__import__('os').chdir({str(tmp_path)!r})"
    notebook.cells.insert(0, nbformat.v4.new_code_cell(afresh))
    NotebookClient(notebook, kernel, timeout=120).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    for cell in notebook.cells:
        if cell.source.splitlines()[-1].startswith("explorer.check_answer"):
            expected = "✓ Right" if path == solution else "✗ Not answered"
            assert cell.outputs[-1].data["text/plain"].startswith(expected)
