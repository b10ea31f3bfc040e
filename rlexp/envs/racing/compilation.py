"""Connects Numba kernels to settings and functions from modules that do not import Numba."""

from collections import namedtuple
from collections.abc import Callable
from functools import cache, partial
from types import FunctionType
from typing import Any, TypeVar

import numba
import numpy as np

from rlexp.core.jit import inlined
from rlexp.core.settings import Settings
from rlexp.core.validation import nested_settings

S = TypeVar("S", bound=Settings)
_allowed: set[Callable[..., Any]] = set()


def allow_in_kernels(*functions: Callable[..., Any]) -> None:
    """Each, and each function that it calls by name, is compiled as a part of its caller."""
    for function in set(functions) - _allowed:
        _allowed.add(inlined(function))
        for callee in map(function.__globals__.get, function.__code__.co_names):
            if isinstance(callee, FunctionType) and not callee.__module__.startswith("numpy"):
                allow_in_kernels(callee)


def bind(kernel: Any, arguments: tuple[Any, ...], *later_types: Any) -> Callable[..., None]:
    """Compile `kernel` and fix its first arguments, whose types then need no check on each call."""
    return partial(kernel.compile((*map(numba.typeof, arguments), *later_types)), *arguments)


def as_struct(settings: S, kind: type[S]) -> S:
    """The options and properties that `kind` declares, as a named tuple that kernels can read.

    Text is left out, and a list becomes an array.
    """
    attributes = (item for base in kind.mro() for item in vars(base).items())
    properties = [name for name, value in attributes if isinstance(value, property)]
    values: dict[str, Any] = {}
    for name in [*kind.model_fields, *properties]:
        if name.startswith(("_", "model_")) or isinstance(value := getattr(settings, name), str):
            continue
        if isinstance(value, Settings):
            value = as_struct(value, nested_settings(kind.model_fields[name].annotation))  # type: ignore[type-var, arg-type]
        elif isinstance(value, tuple | list):
            value = np.array(value)
        values[name] = value
    return _struct_class(kind, tuple(values))(**values)


@cache
def _struct_class(kind: Any, names: tuple[str, ...]) -> Any:
    kind.Struct = namedtuple("Struct", names, module=kind.__module__)  # type: ignore[misc]
    # Numba's disk cache finds a class by its qualified name, and its dispatcher by its name.
    kind.Struct.__qualname__ = f"{kind.__qualname__}.Struct"
    kind.Struct.__name__ = f"{kind.__module__}.{kind.Struct.__qualname__}"
    return kind.Struct
