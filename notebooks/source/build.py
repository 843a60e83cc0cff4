"""Builds each notebook, and its worked solution, from one source file: `make notebooks`.

In a source, the lines between `# solution: STUB` and `# end` are the answer. The student's
notebook has STUB in their place.
"""

import re
from pathlib import Path

import jupytext
import nbformat

SOURCES = Path(__file__).parent
SOLUTION = re.compile(r"^( *)# solution: ([^\n]*)\n(.*?)^ *# end\n", re.MULTILINE | re.DOTALL)
KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def as_notebook(text: str) -> str:
    notebook = jupytext.reads(text, fmt="py:percent")
    notebook.metadata = {"kernelspec": KERNEL}
    for number, cell in enumerate(notebook.cells):
        cell.id, cell.metadata = f"cell-{number}", {}
    return nbformat.writes(notebook) + "\n"


def built() -> dict[Path, str]:
    notebooks = {}
    for source in sorted(SOURCES.glob("[0-9]*.py")):
        text, name = source.read_text(encoding="utf-8"), f"{source.stem}.ipynb"
        notebooks[SOURCES.parent / name] = as_notebook(SOLUTION.sub(r"\1\2\n", text))
        if SOLUTION.search(text):
            notebooks[SOURCES.parent / "solutions" / name] = as_notebook(SOLUTION.sub(r"\3", text))
    return notebooks


if __name__ == "__main__":
    for path, content in built().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(content, encoding="utf-8", newline="\n")
