"""Imports run one way, as docs/architecture.md draws them."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import hodgerank

PACKAGE = Path(hodgerank.__file__).parent
BUILDS_ON = {
    "io": set(),
    "numerics": {"io"},
    "market": set(),
    "pairwise": {"numerics"},
    "contests": {"io", "market"},
    "ratings": {"contests", "numerics"},
    "report": {"ratings"},
    "study": {"report"},
    "prediction": {"study"},
    "notebook": {"study"},
    "archive": {"study"},
    "workflow": {"study"},
    "cli": {"workflow", "archive", "pairwise", "notebook", "prediction"},
}
ONLY_IN = {"petsc4py": {"numerics"}, "mpi4py": {"numerics"}, "snakemake": {"workflow", "cli"}}


def imports():
    """Each top-level part of the package with a dotted name that it imports, inside functions too."""
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((part, (prefix + alias.name).split(".")) for alias in node.names)


IMPORTS = list(imports())
USES = {part: set() for part, _ in IMPORTS}
for part, (library, *inside) in IMPORTS:
    USES[part] |= {*inside[:1]} - {part} if library == "hodgerank" else set()


def reached(graph, part):
    return {each for used in graph.get(part, ()) for each in (used, *reached(graph, used))}


def test_a_package_reaches_only_those_that_it_builds_on():
    TopologicalSorter(USES).prepare()  # raises on a cycle
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(BUILDS_ON)
    for package in BUILDS_ON:
        assert reached(USES, package) & set(BUILDS_ON) <= reached(BUILDS_ON, package), package


def test_petsc_and_snakemake_stay_in_their_packages():
    for library, allowed in ONLY_IN.items():
        assert {part for part, name in IMPORTS if name[0] == library} <= allowed, library
