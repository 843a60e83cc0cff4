"""What is done when a notebook's cell ends, and undone when that cell is run again."""

from collections import defaultdict
from collections.abc import Callable

from IPython import get_ipython
from IPython.core.interactiveshell import ExecutionInfo


def _cell_of(shell: object) -> str | None:
    """The id of the cell that is running, in JupyterLab or on Colab."""
    metadata = getattr(shell, "parent_header", {}).get("metadata", {})
    return metadata.get("cellId") or metadata.get("colab", {}).get("cell_id")


class _Cells:
    def __init__(self) -> None:
        self._undo: dict[str | None, list[Callable[[], object]]] = defaultdict(list)
        self._afterwards: list[Callable[[], object]] = []
        self._is_listening = False

    def on_rerun(self, undo: Callable[[], object]) -> None:
        """A cleared output sends no message, so this is how a view learns that it has gone."""
        if cell := _cell_of(self._shell()):
            self._undo[cell].append(undo)

    def is_running(self) -> bool:
        """Return whether a kernel is running a cell, and not answering a widget."""
        parent = getattr(self._shell(), "parent_header", {})
        return bool(parent.get("header", {}).get("msg_type") == "execute_request")

    def afterwards(self, work: Callable[[], object]) -> None:
        """Do `work` when the cell that is running ends. If none is, do nothing."""
        if self.is_running():
            self._afterwards.append(work)

    def _shell(self) -> object:
        if (shell := get_ipython()) is not None and not self._is_listening:
            self._is_listening = True
            shell.events.register("pre_run_cell", self._before_run)
            shell.events.register("post_run_cell", self._after_run)
        return shell

    def _after_run(self, result: object) -> None:
        while self._afterwards:
            self._afterwards.pop(0)()

    def _before_run(self, info: ExecutionInfo) -> None:
        for undo in self._undo.pop(info.cell_id or _cell_of(get_ipython()), []):
            undo()


CELLS = _Cells()
