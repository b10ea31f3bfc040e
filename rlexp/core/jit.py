"""Compiles kernels with Numba, and caches them where an edit cannot leave them stale."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import register_jitable

from rlexp.core.files import cache_dir
from rlexp.core.sources import code_digest

Record = Any  # one element of a structured array
Function = TypeVar("Function", bound=Callable[..., Any])

# Lets loops vectorise, but unlike full fast-math keeps NaN and infinity meaningful.
_FAST_MATH = {"contract", "reassoc", "arcp", "nsz"}


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the machine code on disk."""
    return _compile(function)


def inner(function: Function) -> Function:
    """A kernel for hot loops: it allocates no arrays, so it counts no references to them."""
    return _compile(function, _nrt=False, forceinline=True, fastmath=_FAST_MATH)


def outer(function: Function) -> Function:
    """As `inner`, for a large kernel that only Python calls. Inlining would compile it twice."""
    return _compile(function, _nrt=False, fastmath=_FAST_MATH)


def subroutine(function: Function) -> Function:
    """As `inner`, but only kernels can call it, and it is optimised only as a part of them."""
    options = {"_nrt": False, "fastmath": _FAST_MATH, "error_model": "numpy"}
    return inlined(function, **options)


def inlined(function: Function, **options: Any) -> Function:
    """Let kernels call a plain function, which takes their options unless it is given its own."""
    options |= {"forceinline": True, "no_cfunc_wrapper": True, "pipeline_class": _InlinedCompiler}
    return register_jitable(**options)(function)


class _InlinedLibrary(JITCodeLibrary):
    """Numba would optimise each function with all that it calls, and emit code that never runs."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_specific(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # keeps a copy for its callers
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"
        super()._finalize_specific()


class _InlinedCompiler(Compiler):
    def compile_extra(self, func: Callable[..., Any]) -> Any:
        self.state.library = _InlinedLibrary(self.state.targetctx.codegen(), func.__qualname__)
        return super().compile_extra(func)


def _compile(function: Function, **options: Any) -> Function:
    # Numba notices an edit only in the kernel's own file, not in the files that it calls into.
    users_folder = numba.config.CACHE_DIR  # type: ignore[attr-defined]
    folder = Path(users_folder or cache_dir() / "kernels") / code_digest(function.__module__)[:16]
    options |= {"cache": True, "error_model": "numpy", "no_cfunc_wrapper": True, "nogil": True}
    numba.config.CACHE_DIR = str(folder)  # type: ignore[attr-defined]
    try:
        return cast(Function, numba.njit(**options)(function))
    finally:
        numba.config.CACHE_DIR = users_folder  # type: ignore[attr-defined]
