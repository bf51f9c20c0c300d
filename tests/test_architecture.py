"""Imports point one way, as docs/architecture.md says."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

CORE = ["bounds", "files", "concepts", "games", "methods", "cores", "certificates"]
MAY_IMPORT = {
    "bounds": [],
    "files": [],
    "concepts": [],
    "games": ["files"],
    "methods": ["games", "concepts"],
    "cores": ["games", "concepts", "methods"],
    "certificates": CORE,
    "audit": CORE,
    "energy": [*CORE, "audit"],
    "hedonic": ["files"],
    "pages": [],
}


def imported(folder):
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_a_package_imports_only_those_below_it(package):
    names = {name.split(".")[1] for name in imported(ROOT / "pacore" / package) if name.startswith("pacore.")}
    packages = {name for name in names if (ROOT / "pacore" / name).is_dir()}
    assert packages <= {package, *MAY_IMPORT[package]}


def test_the_solver_layer_knows_nothing_of_pacore_and_nothing_else_calls_a_solver():
    assert not [name for name in imported(ROOT / "solvers") if name.split(".")[0] == "pacore"]
    assert not [name for name in imported(ROOT / "pacore") if name.split(".")[0] in ("highspy", "clarabel")]
