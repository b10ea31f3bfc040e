"""Turns a name in a config into a module or a class.

A config may come from a stranger's run, and importing a module runs it. So a module is imported
only if it lies outside every run's folder and looks like what was asked for.
"""

import ast
import importlib
import re
import sys
from pathlib import Path
from traceback import walk_tb
from types import ModuleType
from typing import TypeVar

from pydantic import PydanticUserError

from rlexp.core import recorder
from rlexp.core.errors import InputError
from rlexp.core.files import PACKAGE_DIR
from rlexp.core.sources import is_library, module_files, package_sources
from rlexp.core.trust import came_with_a_run, run_folder_around

T = TypeVar("T")
_UNTYPED_OPTION = ("model-field-missing-annotation", "model-field-overridden")


def load_class(target: str, base: type[T], key: str) -> type[T]:
    """The subclass of `base` that `target` names as module.Class. `key` is where it was given."""
    module, _, name = target.rpartition(".")
    kind = f"{base.__module__.partition('.')[0]}'s {base.__name__}"
    refusal = f"{key}={target} must be a subclass of {kind}, named as module.Class."
    if not name.isidentifier():
        raise InputError(refusal)
    defines_it = rf"(?m)^\s*class\s+{name}\s*[(\[]|^[^#\n]*\bimport\b.*\b{name}\b"
    loaded = load_module(module, f"{key}={target}", defines_it, refusal)
    if not hasattr(loaded, name):
        raise InputError(f"{key}={target} cannot be imported: {module} has no {name}.")
    found = getattr(loaded, name)
    if not (isinstance(found, type) and issubclass(found, base)):
        raise InputError(refusal)
    return found


def load_module(module: str, typed: str, expected: str, refusal: str) -> ModuleType:
    """Import `module`, unless it is a script in whose code the pattern `expected` is nowhere.

    `typed` is the `key=value` that names it.
    """
    parts = module.split(".")
    is_plain = all(re.fullmatch(r"[\w-]+", part) and part != "__main__" for part in parts)
    files = module_files(module) if is_plain else []
    if not is_plain or (parts[0] in sys.stdlib_module_names and not files):
        raise InputError(refusal)
    for run in filter(None, map(run_folder_around, files)):
        raise InputError(
            f"{typed} lies in the run folder {run}, and rlexp runs no code from a run. If you "
            "have read it and trust it, copy it to a folder of your own."
        )
    advice = "Work in the folder that holds the module, or name that folder with --config-dir."
    if module not in sys.modules and parts[0] != "rlexp":
        if len(files) < len(parts):
            raise InputError(f"{typed} cannot be imported: there is no module {module}. {advice}")
        package = files[0].parent if files[0].name == "__init__.py" else files[0]
        if parts[0] not in sys.modules and came_with_a_run(package):
            raise InputError(
                f"{typed} lies in {package}, which holds the run, and rlexp runs no code that "
                f"came with a run. If that folder is your own, add --config-dir {package}"
            )
        if files[-1].suffix == ".py" and _is_script(files[-1]) and not _mentions(module, expected):
            raise InputError(f"{refusal} {files[-1]} holds nothing of the kind.")
    recorder.note_module(files, is_agents=typed.startswith("agent"))
    try:
        return importlib.import_module(module)
    except InputError:
        raise
    except (Exception, SystemExit) as error:  # whatever a user's module raises
        if isinstance(error, PydanticUserError) and error.code in _UNTYPED_OPTION:
            name = re.findall(r"[`'](\w+)", error.message)[0]
            raise InputError(
                f"{typed} cannot be imported: its class{_place(error)} gives {name} no type. "
                f"Write an option as `{name}: float = ...`, and a constant with typing.ClassVar."
            ) from error
        raise InputError(
            f"{typed} cannot be imported: {describe(error)}. "
            + (advice if isinstance(error, ModuleNotFoundError) else "Mend the module.")
        ) from error


def describe(error: BaseException) -> str:
    """An error in someone else's code, and its place, on one line."""
    return f"{type(error).__name__}: {' '.join(str(error).split())}{_place(error)}"


def _place(error: BaseException) -> str:
    """The last line of the user's own code that it passed, or else the line that raised it."""
    frames = [(Path(f.f_code.co_filename), line) for f, line in walk_tb(error.__traceback__)]
    files = [(path, line) for path, line in frames if path.is_file()]
    own = [(p, line) for p, line in files if not (is_library(p) or p.is_relative_to(PACKAGE_DIR))]
    return "".join(f" ({path.name}, line {line})" for path, line in (own or files)[-1:])


def _is_script(path: Path) -> bool:
    """Whether importing it would do more than define things."""
    try:
        lines = ast.parse(path.read_bytes()).body
    except (SyntaxError, ValueError):  # then nothing of it runs
        return False
    calls = (line.value if isinstance(line, ast.Expr) else line for line in lines)
    return any(isinstance(line, ast.Call | ast.For | ast.While | ast.With) for line in calls)


def _mentions(module: str, pattern: str) -> bool:
    wanted = re.compile(pattern.encode())
    theirs = (path for path in package_sources(module) if not path.is_relative_to(PACKAGE_DIR))
    return any(wanted.search(path.read_bytes()) for path in theirs)
