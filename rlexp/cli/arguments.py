"""A command's arguments, some words and then `key=value` options, and their --help."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from rlexp.cli.config.overrides import Override, apply, parse_single, spell
from rlexp.core.errors import HelpShown
from rlexp.core.settings import Settings
from rlexp.core.validation import nested_settings, validate

Options = TypeVar("Options", bound=Settings)


def split_words(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """The positional words, and the `key=value` arguments. `./a=b` is a path, and so a word."""
    options = [text for text in arguments if re.match(r"\+*[A-Za-z_][\w./]*=", text)]
    options = [text for text in options if not Path(text).exists()]
    return [text for text in arguments if text not in options], options


def split_options(
    overrides: Sequence[Override], model: type[Options]
) -> tuple[Options, list[Override]]:
    """The command's own options, and the overrides that are left for the config."""
    own = {o.key: o.value for o in overrides if o.key in model.model_fields}
    return validate(model, own), [o for o in overrides if o.key not in own]


def parse_options(
    arguments: Sequence[str], model: type[Options], usage: str
) -> tuple[list[str], Options]:
    """With --help, prints `usage` and the options, and exits."""
    if "-h" in arguments or "--help" in arguments:
        print(usage.strip(), "", *describe_options(model), sep="\n")
        raise HelpShown
    words, options = split_words(arguments)
    values: dict[str, object] = {}
    for text in options:
        values = apply(values, parse_single(text))
    return words, validate(model, values, owner="This command")


def describe_options(
    model: type[BaseModel], values: dict[str, Any] | None = None, prefix: str = ""
) -> Iterator[str]:
    """A line for each option, with its value (by default its default) and its meaning."""
    for name, field in model.model_fields.items():
        key = field.alias or name
        value = (values or {}).get(key, "" if field.is_required() else field.default)
        if isinstance(field.default, BaseModel) and (nested := nested_settings(field.annotation)):
            inner = value if isinstance(value, dict) else value.model_dump(mode="json")
            yield from describe_options(nested, inner, f"{prefix}{key}.")
        elif field.description and name != "target" and not (prefix and name == "name"):
            shown = list(value) if isinstance(value, tuple) else value
            shown = shown if isinstance(shown, list | dict | int | float | None) else str(shown)
            yield f"  {f'{prefix}{key}={spell(shown)}':<40} {field.description}"
