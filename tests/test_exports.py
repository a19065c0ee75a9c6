import ast
import subprocess
import sys
from pathlib import Path

import hodgerank


def test_every_public_name_loads_and_is_seen_by_type_checkers():
    tree = ast.parse(Path(hodgerank.__file__).read_text())
    typed = {
        alias.name: node.module
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.module.startswith("hodgerank.")
        for alias in node.names
    }
    assert sorted(typed) == sorted(hodgerank.__all__)
    for name, module in typed.items():
        assert getattr(hodgerank, name) is getattr(sys.modules[module], name)
    assert not hasattr(hodgerank, "no_such_name")


def test_importing_the_package_loads_no_numerical_library():
    check = (
        "import sys, hodgerank; print(*{'numpy', 'pandas', 'numba', 'scipy'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == ""
