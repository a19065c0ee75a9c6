"""Find a user's function, list the files and packages that it imports, and load it."""

import ast
import importlib
import importlib.util
import site
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import NamedTuple

from hodgerank.errors import InputError
from hodgerank.io.fingerprints import files_fingerprint, fingerprint

# Settings are plain data, so a function that is given itself waits here under a reference.
_GIVEN: dict[str, Callable] = {}
_FAULTS: dict[str, str] = {}  # of those that are refused for good
GIVEN_MARK = "<given "


def reference_to(function: Callable) -> str:
    """Return the text by which this process, and no other, can find a function."""
    for reference, known in _GIVEN.items():
        if known == function:
            return reference
    name = getattr(function, "__name__", "")
    reference = f"{GIVEN_MARK}{uuid.uuid4().hex[:8]}>:{name if name.isidentifier() else 'rate'}"
    _GIVEN[reference] = function
    return reference


def is_given(reference: str) -> bool:
    """Say whether a reference is to a function that was given itself, and so has no file."""
    return reference.startswith(GIVEN_MARK)


def refuse_given(reference: str, fault: str) -> None:
    """Refuse a function from now on if it was given itself, since nothing can make it forget."""
    if is_given(reference):
        _FAULTS[reference] = fault


def with_absolute_path(reference: str) -> str:
    """Return a reference that does not depend on the current folder, if it names a file."""
    place, _, name = reference.rpartition(":")
    return f"{Path(place).expanduser().absolute()}:{name}" if place.endswith(".py") else reference


class Code(NamedTuple):
    """Where a function is, and what it imports. Nothing is run to find that out."""

    root: Path  # the folder from which its own modules are imported
    module: str
    files: dict[str, Path]  # by module: its own file, and those that it imports from `root`
    packages: set[str]  # the other top-level modules that those import

    @property
    def checksum(self) -> str:
        return files_fingerprint([self.files[name] for name in sorted(self.files)])

    @property
    def is_installed(self) -> bool:
        return _holds_packages(self.root)


def find_code(reference: str) -> Code:
    """Find the code behind `file.py:name` or `package.module:name`.

    Raises:
        InputError: If there is no such file or module.
    """
    place = reference.rpartition(":")[0]
    root, module, path = _find_file(place) if place.endswith(".py") else _find_module(place)
    own_package = module.partition(".")[0]
    files = {module: path}
    packages = set()
    unread = [module]
    while unread:
        importer = unread.pop()
        for name in _imports(importer, files[importer]):
            top = name.partition(".")[0]
            is_own = top == own_package or not _holds_packages(root)
            file = _module_file(root, name) if is_own else None
            if file and name not in files:
                files[name] = file
                unread.append(name)
            elif not file:
                packages.add(top)
    own_tops = {name.partition(".")[0] for name in files}
    return Code(root, module, files, packages - own_tops)


def load_function(reference: str) -> Callable:
    """Run the function's file afresh, so that it remembers nothing of any earlier call."""
    if is_given(reference):
        if reference not in _GIVEN:
            raise InputError("it was given as a function itself, in another Python process")
        if reference in _FAULTS:
            raise InputError(_FAULTS[reference])
        return _GIVEN[reference]

    code = find_code(reference)
    path = code.files[code.module]
    # A lone file may share its name with a library.
    is_in_package = "." in code.module or path.stem == "__init__"
    name = code.module if is_in_package else f"_rating_{fingerprint(path)}"
    if not code.is_installed:
        for own in code.files.keys() - {code.module}:
            sys.modules.pop(own, None)
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec
    module = importlib.util.module_from_spec(spec)
    with _imported_first(code.root):
        if "." in code.module:
            importlib.import_module(code.module.rpartition(".")[0])
        sys.modules[name] = module
        # Cached bytecode would miss an edit made within a second of the last.
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))

    place, _, attribute = reference.rpartition(":")
    function = getattr(module, attribute, None)
    if not callable(function):
        raise InputError(f"{place} has no function `{attribute}`")
    return function


@contextmanager
def _imported_first(folder: Path) -> Iterator[None]:
    """Put a folder first on Python's path. It stays last, for imports inside a function."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(str(folder))


def _find_file(place: str) -> tuple[Path, str, Path]:
    """Return the root, the module's name and the path of a file, which may be in a package."""
    path = Path(place).expanduser().absolute()
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    root = path.parent
    parts = [] if path.stem == "__init__" else [path.stem.replace(".", "_")]
    while (root / "__init__.py").is_file():
        parts.insert(0, root.name)
        root = root.parent
    return root, ".".join(parts), path


def _find_module(module: str) -> tuple[Path, str, Path]:
    """Return the same of a module in the current folder, or else one that Python can import."""
    roots = [Path.cwd()]
    top = module.partition(".")[0]
    if top.isidentifier():
        importlib.invalidate_caches()
        roots += _roots_of(PathFinder.find_spec(top) or importlib.util.find_spec(top))
    for root in roots:
        path = _module_file(root, module)
        if path:
            return root, module, path
    raise InputError(f"there is no module {module}, and the name of a file would end in .py")


def _roots_of(spec: ModuleSpec | None) -> list[Path]:
    if not spec:
        return []
    places = spec.submodule_search_locations or [spec.origin or ""]
    return [Path(place).absolute().parent for place in places]


def _module_file(root: Path, module: str) -> Path | None:
    stem = root.joinpath(*module.split("."))
    candidates = [stem / "__init__.py", stem.parent / f"{stem.name}.py"]
    return next(filter(Path.is_file, candidates), None)


def _holds_packages(folder: Path) -> bool:
    return str(folder) in (*site.getsitepackages(), site.getusersitepackages())


def _imports(module: str, path: Path) -> list[str]:
    """List all that a module may import, with the packages that hold them, and hold it."""
    try:
        tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError):  # loading it will show the user where
        return []
    package = module.split(".") if path.stem == "__init__" else module.split(".")[:-1]
    imported = [package]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imported += [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            start = package[: len(package) + 1 - node.level] if node.level else []
            source = start + (node.module.split(".") if node.module else [])
            imported += [[*source, alias.name] for alias in node.names]

    names = []
    for parts in imported:
        names += [".".join(parts[:size]) for size in range(1, len(parts) + 1)]
    return names
