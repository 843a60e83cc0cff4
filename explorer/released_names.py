"""Lets `pickle` find the classes that the first two releases' estimators name.

Python asks this finder last, so it answers only for modules that no longer exist. Their classes
come back as inert holders of the stored values, which `estimators/base.py` then reads.
"""

import sys
from collections import namedtuple
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace
from typing import Any

_RECORD = {
    "Record": SimpleNamespace,
    "Change": namedtuple("Change", "step settings"),
    "Point": namedtuple("Point", "step error mean_activity lifetime population"),
}
# A name that is given as text is one of the package's public names.
_MODULES: dict[str, dict[str, Any]] = {
    "explorer.run": _RECORD,
    "explorer.record": _RECORD,
    "explorer.recipe": {"Recipe": SimpleNamespace},
    "explorer.engine.training": {"State": SimpleNamespace},
    "explorer.data.preprocessing": {"Preprocessing": SimpleNamespace},
    "explorer.estimators.rbm": {"SparseRBM": "SparseRBM"},
    "explorer.estimators.dbn": {"SparseDBN": "SparseDBN"},
}


class ReleasedNames(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in _MODULES else None

    def exec_module(self, module: ModuleType) -> None:
        for name, kind in _MODULES[module.__name__].items():
            is_public = isinstance(kind, str)
            setattr(module, name, getattr(sys.modules["explorer"], kind) if is_public else kind)
