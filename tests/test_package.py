"""The package as a whole."""

import tomllib
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

import explorer


def test_no_modules_import_each_other_in_a_circle_even_for_their_types():
    graph = grimp.build_graph("explorer", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len([*TopologicalSorter(imports).static_order()]) == len(graph.modules)


def test_the_version_is_the_projects():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    assert explorer.__version__ == project["version"]
