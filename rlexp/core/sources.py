"""Finds source files without importing them, and digests the code in them."""

import ast
import hashlib
import json
import os
import re
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec, resolve_name
from pathlib import Path

from rlexp.core.files import PACKAGE_DIR, cache_dir, write_text

# rlexp's modules of these names only show, load or export things, and so change no result.
_NO_EFFECT = {
    "scene", "sketches", "errors", "export", "files", "outputs", "plugins", "recorder", "sources",
    "synonyms", "commands",
}  # fmt: skip
_STANDARD_LIBRARY = sysconfig.get_path("stdlib") + os.sep
_SITE, _DIST = (f"{os.sep}{name}-packages{os.sep}" for name in ("site", "dist"))
_PROSE = re.compile(r"[A-Za-z]\W* | \W*[A-Za-z]")
_IGNORED_FIELDS = ("ctx", "kind", "type_comment", "type_ignores")
_OWN_SOURCE = Path(__file__).read_bytes()  # an edit here may change every digest


def code_digest(*modules: str) -> str:
    """Covers `modules` and the code that they import, libraries aside."""
    is_ours = all(module.startswith("rlexp.") for module in modules)
    return _digest_once(modules) if is_ours else _digest(modules)


def _digest(modules: tuple[str, ...]) -> str:
    digests = {name: syntax_digest(path) for name, path in _reachable(modules)}
    return hashlib.sha256(repr(sorted(digests.items())).encode()).hexdigest()


_digest_once = cache(_digest)


def syntax_digest(path: Path) -> str:
    """The same on every version of Python. Comments, docstrings and layout do not count.

    In rlexp's own files, neither does the wording of messages.
    """
    return _parse(path.read_bytes(), path.is_relative_to(PACKAGE_DIR))[0]


def package_sources(module: str) -> Iterator[Path]:
    """The file of `module`, then those that it imports from its package or the user's folders."""
    return (path for _, path in _reachable((module,)))


def is_library(path: str | Path) -> bool:
    text = f"{path}{os.sep}"
    return _SITE in text or _DIST in text or text.startswith(_STANDARD_LIBRARY)


def module_files(module: str) -> list[Path]:
    """What Python would load for each part of the dotted name, as far as there is anything.

    A package without an `__init__.py` stands as its folder.
    """
    top, *rest = module.split(".")
    files, folders = _top_level(top)
    for part in rest if files else ():
        stems = [folder / part for folder in folders]
        folders = [stem for stem in stems if stem.is_dir()]
        suffixes = (*EXTENSION_SUFFIXES, ".py", ".pyc")
        options = [folder / "__init__.py" for folder in folders]
        options += [stem.with_name(part + suffix) for stem in stems for suffix in suffixes]
        if not (found := next(filter(Path.exists, [*options, *folders]), None)):
            break
        files.append(found)
    return files


def _top_level(name: str) -> tuple[list[Path], list[Path]]:
    """Its file, if it has one outside the standard library, and the folders of its modules."""
    if name == "rlexp":
        return [PACKAGE_DIR / "__init__.py"], [PACKAGE_DIR]
    try:
        spec = None if name in sys.stdlib_module_names or name == "__main__" else find_spec(name)
    except ValueError:  # a module that was made in memory
        spec = None
    if spec is None:
        return [], []
    folders = [Path(folder) for folder in spec.submodule_search_locations or ()]
    return [Path(spec.origin)] if spec.has_location and spec.origin else folders[:1], folders


def _reachable(modules: tuple[str, ...]) -> Iterator[tuple[str, Path]]:
    packages = {"rlexp", *(module.partition(".")[0] for module in modules)}
    pending, seen = list(modules), set(modules)
    foreign: set[str] = set()
    while pending:
        module = pending.pop(0)
        top, last = module.partition(".")[0], module.rpartition(".")[2]
        if top in foreign or (top == "rlexp" and last in _NO_EFFECT and module not in modules):
            continue
        files = module_files(module)
        if not files or (top not in packages and is_library(files[0])):
            foreign.add(top)
        elif len(files) > module.count(".") and (path := files[-1]).suffix == ".py":
            yield module, path
            package = module if path.name == "__init__.py" else module.rpartition(".")[0]
            for name in _parse(path.read_bytes(), top == "rlexp")[1]:
                name = resolve_name(name, package) if package else name.lstrip(".")
                pending += [name] * (name not in seen)
                seen.add(name)


@cache
def _parse(source: bytes, is_rlexps: bool) -> tuple[str, tuple[str, ...]]:
    """The digest of a file's syntax tree, and the modules that the file may import.

    Every command and job needs those of rlexp's own files, so they are cached on disk.
    """
    if not is_rlexps:
        return _walk(source, is_rlexps)
    path = cache_dir() / "sources" / hashlib.sha256(_OWN_SOURCE + source).hexdigest()[:32]
    with suppress(OSError, ValueError):  # not there yet
        digest, imports = json.loads(path.read_bytes())
        return digest, tuple(imports)
    found = _walk(source, is_rlexps)
    with suppress(OSError):  # without a cache it is only slower
        write_text(path, json.dumps(found))
    return found


def _walk(source: bytes, is_rlexps: bool) -> tuple[str, tuple[str, ...]]:
    words: list[str] = []
    imports: list[str] = []

    def visit(node: object) -> None:
        if isinstance(node, list):
            for item in node:
                visit(item)
        elif not isinstance(node, ast.AST):
            words.append(ascii(node))
        elif is_rlexps and _is_message(node):
            words.append("message")
        elif not _is_docstring(node):
            imports.extend(_imported(node))
            words.append(type(node).__name__)
            for field, value in ast.iter_fields(node):
                # Each version of Python adds fields, which stay empty in code that ran before.
                if field not in _IGNORED_FIELDS and value is not None and value != []:
                    words.append(field)
                    is_format = isinstance(node, ast.JoinedStr)  # 3.12 adds empty pieces
                    visit([v for v in value if v.value != ""] if is_format else value)
            words.append(")")

    try:
        visit(ast.parse(source))
    except (SyntaxError, ValueError, RecursionError):  # importing it says what is wrong
        return hashlib.sha256(source).hexdigest(), ()
    return hashlib.sha256(" ".join(words).encode()).hexdigest(), tuple(imports)


def _imported(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        source = "." * node.level + (node.module or "")
        parent = f"{source}." if node.module else source
        return [source, *(parent + alias.name for alias in node.names if alias.name.islower())]
    return []


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _is_message(node: ast.AST) -> bool:
    if isinstance(node, ast.JoinedStr):
        return any(map(_is_message, node.values))
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str) and _PROSE.search(node.value) is not None
    return isinstance(node, ast.Raise)
