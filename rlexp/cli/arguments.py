"""The arguments of the small commands: some words, then `key=value` options."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from rlexp.cli.config.overrides import apply, parse_single
from rlexp.cli.help import describe_options
from rlexp.core.settings import Settings
from rlexp.core.validation import validate

Options = TypeVar("Options", bound=Settings)


def wants_help(arguments: Sequence[str]) -> bool:
    return not {"-h", "--help"}.isdisjoint(arguments)


def split_words(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """The positional words, and the `key=value` arguments. `./a=b` is a path, and so a word."""
    options = [text for text in arguments if re.match(r"\+*[A-Za-z_][\w./]*=", text)]
    options = [text for text in options if not Path(text).exists()]
    return [text for text in arguments if text not in options], options


def parse_options(
    arguments: Sequence[str], model: type[Options], usage: str
) -> tuple[list[str], Options]:
    """With --help, prints `usage` and the options, and exits."""
    if wants_help(arguments):
        print(usage.strip(), "", *describe_options(model), sep="\n")
        raise SystemExit(0)
    words, options = split_words(arguments)
    values: dict[str, object] = {}
    for text in options:
        values = apply(values, parse_single(text))
    return words, validate(model, values, owner="This command")
