"""Digests of source code, which key the run folders and the cache of compiled kernels."""

import ast
import hashlib
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path

from rlexp.core.files import PACKAGE_DIR

# rlexp's modules of these names only show or export things, so an edit to them changes no result.
PRESENTATION = frozenset({"drawing", "sketches", "errors", "export"})


def code_digest(*modules: str) -> str:
    """Covers the syntax trees of `modules` and of the code they import, libraries aside.

    Comments, docstrings and layout do not count. Nothing is imported.
    """
    trees: dict[str, str] = {}
    pending = [(module, True) for module in modules]
    packages = {"rlexp", *(module.partition(".")[0] for module in modules)}
    while pending:
        module, named = pending.pop()
        path = None if module in trees else _source_file(module)
        only_shows = module.startswith("rlexp.") and module.rpartition(".")[2] in PRESENTATION
        if path is None or (only_shows and not named):
            continue
        if module.partition(".")[0] in packages or not _is_library(path):
            trees[module], imports = _parse(module, path, path.stat().st_mtime_ns)
            pending += [(name, False) for name in imports]
    return hashlib.sha256(repr(sorted(trees.items())).encode()).hexdigest()


def is_users_own(module: str) -> bool:
    """Whether `module` is a source file that is no part of an installed library."""
    path = _source_file(module)
    return path is not None and not _is_library(path)


def _is_library(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def _source_file(module: str) -> Path | None:
    top, *rest = module.split(".")
    root = PACKAGE_DIR if top == "rlexp" else _top_level(top, tuple(sys.path))
    if root is None:
        return None
    stem = root.joinpath(*rest)
    return next((p for p in (stem / "__init__.py", stem.with_suffix(".py")) if p.is_file()), None)


@cache
def _top_level(name: str, _search_path: tuple[str, ...]) -> Path | None:
    """The folder of a top-level package, or the file of a top-level module less its suffix."""
    if name in sys.stdlib_module_names or name == "__main__":
        return None
    spec = find_spec(name)
    if spec is None:
        return None
    if spec.submodule_search_locations:
        return Path(next(iter(spec.submodule_search_locations)))
    return Path(spec.origin).with_suffix("") if spec.origin else None


@cache
def _parse(module: str, path: Path, _modified_ns: int) -> tuple[str, tuple[str, ...]]:
    """The digest of a file's syntax tree, and the modules that the file may import."""
    tree = ast.parse(path.read_bytes(), path)
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    imports: list[str] = []
    for node in ast.walk(tree):
        imports += _imported(node, package)
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [line for line in node.body if not _is_docstring(line)]
    return hashlib.sha256(ast.unparse(tree).encode()).hexdigest(), tuple(imports)


def _imported(node: ast.AST, package: str) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and (package or not node.level):
        source = resolve_name("." * node.level + (node.module or ""), package)
        yield source
        yield from (f"{source}.{alias.name}" for alias in node.names)


def _is_docstring(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
