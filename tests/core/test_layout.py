"""The shape of the project: one-way imports, complete packaging, clean notebooks."""

import ast
import json
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DISPLAY = {"altair", "anywidget", "IPython", "ipywidgets", "nbconvert", "vl_convert"}
FORBIDDEN = {
    "melsim_core": {"melsim_widgets", "melsim_cli", "benchmarks", *DISPLAY},
    "widgets": {"melsim_cli", "benchmarks"},
    "widgets/views": {"panels", "ipywidgets"},
}


def imported(path):
    """Every part of every name that a module imports, inside functions too."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (part for alias in node.names for part in alias.name.split("."))
        elif isinstance(node, ast.ImportFrom):
            yield from (node.module or "").split(".")


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_imports_run_one_way(folder):
    modules = list((ROOT / folder).rglob("*.py"))
    assert modules
    wrong = {path.name: FORBIDDEN[folder].intersection(imported(path)) for path in modules}
    assert {name: found for name, found in wrong.items() if found} == {}


def test_the_wheel_lists_every_package():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    found = {
        ".".join([name, *path.parent.relative_to(ROOT / folder).parts])
        for name, folder in settings["package-dir"].items()
        for path in (ROOT / folder).rglob("__init__.py")
    }
    assert found == set(settings["packages"])


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_notebooks_are_stored_clean_with_one_parameters_cell(path):
    cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
    assert not any(cell.get("outputs") for cell in cells)
    assert sum("parameters" in cell["metadata"].get("tags", []) for cell in cells) == 1
