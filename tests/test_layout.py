"""The shape of the source: which package may import which, and how large a folder may grow."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = ["hurwitz", "geometry", "learning", "surface_covers"]
FORBIDDEN = {
    "hurwitz": {"geometry", "learning", "surface_covers", "numba", "torch"},
    "geometry": {"learning", "surface_covers", "torch"},
    "learning": {"surface_covers"},
}
MOST_MODULES = 18


def imported_packages(path):
    """The top-level packages that a file imports, inside functions too."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            yield node.module.partition(".")[0]


def source_folders():
    return [path.parent for package in PACKAGES for path in (ROOT / package).rglob("__init__.py")]


@pytest.mark.parametrize("package", FORBIDDEN)
def test_imports_run_one_way(package):
    wrong = [
        f"{path.relative_to(ROOT)} imports {name}"
        for path in (ROOT / package).rglob("*.py")
        for name in imported_packages(path)
        if name in FORBIDDEN[package]
    ]
    assert wrong == []


def test_no_folder_is_crowded():
    assert [folder for folder in source_folders() if len(list(folder.glob("*.py"))) > MOST_MODULES] == []


def test_each_folder_of_tests_mirrors_a_folder_of_source():
    tested = {ROOT / path.parent.relative_to(ROOT / "tests") for path in (ROOT / "tests").rglob("test_*.py")}
    assert tested - {ROOT, *source_folders()} == set()
