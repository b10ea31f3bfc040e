"""Errors that are shown to the user as one message, without a traceback."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType


class InputError(Exception):
    """Something the user typed or supplied is wrong. The message names the cause and the fix."""


class NotFiniteError(Exception):
    """A NaN or an infinity arose during a run. The message says where."""


class HelpShown(BaseException):
    """A command has printed its help, and has nothing else to do."""


def suggest(typed: str, known: Iterable[str], *, max_listed: int = 20) -> str:
    """A sentence that offers the nearest known words, or all of them if none is near."""
    by_lower_case = {word.lower(): word for word in sorted(known)}
    if near := difflib.get_close_matches(typed.lower(), by_lower_case, n=3, cutoff=0.7):
        return f"Did you mean {' or '.join(by_lower_case[word] for word in near)}?"
    words = list(by_lower_case.values())
    if not words:
        return "There are none."
    more = " and others" if len(words) > max_listed else ""
    return f"Choose from {', '.join(words[:max_listed])}{more}."


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise missing_extra(str(error.name), extra) from error


def missing_extra(module: str, extra: str) -> InputError:
    return InputError(
        f"This needs {module}, which is not installed. "
        f'In the rlexp checkout, run: pip install ".[{extra}]"'
    )
