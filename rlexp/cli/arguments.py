"""A command's arguments, some words and then `key=value` options, and their --help."""

import re
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from rlexp.config.composer import Composer
from rlexp.config.interpolation import resolve
from rlexp.config.overrides import Override, format_value, parse_single
from rlexp.core.commands import Options
from rlexp.core.errors import HelpShown
from rlexp.core.validation import nested_settings, validate

_ASSIGNMENT = r"\+*[A-Za-z_][\w./@[\]]*=|~(env|reward|aug|agent)\.[\w.]+$"


@dataclass
class CommandLine:
    """What follows the command's name."""

    texts: list[str]
    flags: Namespace = field(default_factory=lambda: Namespace(help=False))
    composer: Composer = field(default_factory=Composer)

    @cached_property
    def assignments(self) -> list[str]:
        """The `key=value` arguments. `./a=b` is a path, and so a word."""
        found = [text for text in self.texts if re.match(_ASSIGNMENT, text)]
        return [text for text in found if not Path(text).exists()]

    @property
    def words(self) -> list[str]:
        return [text for text in self.texts if text not in self.assignments]

    def help_if_asked(self, usage: str, model: type[BaseModel]) -> None:
        if self.flags.help:
            print(usage.strip(), "", *describe_options(model), sep="\n")
            raise HelpShown

    def options(self, model: type[Options], usage: str) -> Options:
        self.help_if_asked(usage, model)
        values = {key: value for key, value, _ in map(parse_single, self.assignments)}
        return validate(model, resolve(values), owner="This command")


def split_options(
    overrides: Sequence[Override], model: type[Options]
) -> tuple[Options, list[Override]]:
    """The command's own options, and the overrides that are left for the config."""
    own = {o.key: o.value for o in overrides if o.key in model.model_fields}
    return validate(model, resolve(own)), [o for o in overrides if o.key not in own]


def describe_options(
    model: type[BaseModel] | BaseModel, values: dict[str, Any] | None = None, prefix: str = ""
) -> Iterator[str]:
    """A line for each option, with its value (by default its default) and its meaning."""
    for name, option in (model if isinstance(model, type) else type(model)).model_fields.items():
        key = option.alias or name
        value = (values or {}).get(key, "" if option.is_required() else option.default)
        if isinstance(option.default, BaseModel) and (nested := nested_settings(option.annotation)):
            inner = value if isinstance(value, dict) else value.model_dump(mode="json")
            yield from describe_options(getattr(model, name, nested), inner, f"{prefix}{key}.")
        elif option.description and name != "target" and not (prefix and name == "name"):
            shown = list(value) if isinstance(value, tuple) else value
            shown = shown if isinstance(shown, list | dict | int | float | None) else str(shown)
            yield f"  {f'{prefix}{key}={format_value(shown)}':<40} {option.description}"
