"""Imports run one way, as docs/architecture.md draws them."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import hodgerank

PACKAGE = Path(hodgerank.__file__).parent
# Each may import only those before it. The config joins the study's groups of settings.
LAYERS = ["io", "numerics", "pairwise", "contests", "market", "ratings", "study", "workflow", "cli"]
LAYER_OF = {name: name for name in LAYERS} | {"config": "study"}
ONLY_IN = {"petsc4py": {"numerics"}, "mpi4py": {"numerics"}, "snakemake": {"workflow", "cli"}}


def module_name(path):
    parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


FILES = {module_name(path): path for path in PACKAGE.rglob("*.py")}


def imported_by(path):
    """The modules that a file imports, inside functions and for type checking too."""
    modules = set()
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            modules |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                modules.add(submodule if submodule in FILES else node.module)
    return modules


IMPORTS = {name: imported_by(path) for name, path in FILES.items()}


def layer(module):
    library, _, inside = module.partition(".")
    return LAYER_OF.get(inside.partition(".")[0]) if library == "hodgerank" else None


def test_no_modules_import_each_other_in_a_circle():
    graph = {name: modules & FILES.keys() for name, modules in IMPORTS.items()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(FILES)


def test_a_package_imports_only_those_before_it():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(LAYERS)
    for name, modules in IMPORTS.items():
        if layer(name):
            allowed = LAYERS[: LAYERS.index(layer(name)) + 1]
            assert {layer(module) for module in modules} <= {None, *allowed}, name


def test_petsc_and_snakemake_stay_in_their_packages():
    for name, modules in IMPORTS.items():
        for library in {module.partition(".")[0] for module in modules} & ONLY_IN.keys():
            assert layer(name) in ONLY_IN[library], name


@pytest.mark.parametrize(
    "modules",
    ["hodgerank.config", "hodgerank.workflow.jobs.rate, hodgerank.ratings.windows.daily"],
)
def test_what_must_start_quickly_imports_no_library_of_tables(modules):
    script = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"pandas", "polars"} & set(loaded) == set()
