"""Tells a user's code from the built-ins, and finds what a subclass adds but never uses."""

import re
import sys
import traceback
from inspect import isfunction
from pathlib import Path

from rlexp.core.agent import Agent
from rlexp.core.errors import InputError, suggest
from rlexp.core.files import PACKAGE_DIR
from rlexp.core.sources import is_library, package_sources


def is_built_in(kind: type) -> bool:
    """Whether a class is rlexp's own or one of torch's layers."""
    return kind.__module__.startswith(("rlexp.", "torch.nn."))


def describe_user_error(error: Exception) -> str:
    """An error on one line, with the last place in the user's code that it passed."""
    frames = [(Path(f.filename), f.lineno) for f in traceback.extract_tb(error.__traceback__)]
    own = [(p, n) for p, n in frames if not (is_library(p) or p.is_relative_to(PACKAGE_DIR))]
    place = f" ({own[-1][0].name}, line {own[-1][1]})" if own else ""
    return f"{type(error).__name__}: {' '.join(str(error).split())}{place}"


def check_additions(agent: Agent) -> None:
    """Refuses an option or a method that no code mentions, such as a misspelt override."""
    lineage = [kind for kind in type(agent).__mro__ if issubclass(kind, Agent)]
    own = [kind for kind in lineage if not is_built_in(kind)]
    modules = [name for kind in own if (name := kind.__module__) in sys.modules]
    paths: set[Path] = {path for module in modules for path in package_sources(module)}
    if not paths:
        return
    base = next(filter(is_built_in, lineage))
    source = "\n".join(path.read_text("utf-8", "replace") for path in paths)

    def is_unused(name: str) -> bool:
        return not re.search(rf"""\.{name}\b|["']{name}["']|@.*\s+def {name}\b""", source)

    for option in filter(is_unused, type(agent).model_fields.keys() - base.model_fields.keys()):
        raise InputError(
            f"agent.{option} would be ignored: {own[0].__name__} declares it, but no code reads "
            f"it. Use self.{option}, or remove it."
        )
    methods = [name for name in dir(base) if isfunction(getattr(base, name, None))]
    for kind in own:
        for name, member in vars(kind).items():
            is_new = isfunction(member) and not hasattr(base, name) and not name.startswith("__")
            if is_new and is_unused(name):
                offered = [m for m in methods if not m.startswith(("_", "model_"))]
                raise InputError(
                    f"{kind.__name__}.{name} would be ignored: it overrides no method of "
                    f"{base.__name__}, and no code calls it. {suggest(name, offered)}"
                )
