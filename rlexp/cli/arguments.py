"""A command's arguments, some words and then `key=value` options, and their --help."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from rlexp.config.composer import Composer
from rlexp.config.overrides import Override, apply, parse_single, spell
from rlexp.core.commands import Options
from rlexp.core.errors import HelpShown
from rlexp.core.validation import nested_settings, validate


@dataclass
class CommandLine:
    """What follows the command's name."""

    texts: list[str]
    flags: frozenset[str] = frozenset()
    config_dirs: Sequence[str] = ()

    @cached_property
    def composer(self) -> Composer:
        return Composer(self.config_dirs)

    @cached_property
    def assignments(self) -> list[str]:
        """The `key=value` arguments. `./a=b` is a path, and so a word."""
        found = [text for text in self.texts if re.match(r"\+*[A-Za-z_][\w./]*=", text)]
        return [text for text in found if not Path(text).exists()]

    @property
    def words(self) -> list[str]:
        return [text for text in self.texts if text not in self.assignments]

    def help_if_asked(self, usage: str, model: type[BaseModel]) -> None:
        if "help" in self.flags:
            print(usage.strip(), "", *describe_options(model), sep="\n")
            raise HelpShown

    def options(self, model: type[Options], usage: str) -> Options:
        self.help_if_asked(usage, model)
        values: dict[str, object] = {}
        for text in self.assignments:
            values = apply(values, parse_single(text))
        return validate(model, values, owner="This command")


def split_options(
    overrides: Sequence[Override], model: type[Options]
) -> tuple[Options, list[Override]]:
    """The command's own options, and the overrides that are left for the config."""
    own = {o.key: o.value for o in overrides if o.key in model.model_fields}
    return validate(model, own), [o for o in overrides if o.key not in own]


def describe_options(
    model: type[BaseModel] | BaseModel, values: dict[str, Any] | None = None, prefix: str = ""
) -> Iterator[str]:
    """A line for each option, with its value (by default its default) and its meaning."""
    for name, field in (model if isinstance(model, type) else type(model)).model_fields.items():
        key = field.alias or name
        value = (values or {}).get(key, "" if field.is_required() else field.default)
        if isinstance(field.default, BaseModel) and (nested := nested_settings(field.annotation)):
            inner = value if isinstance(value, dict) else value.model_dump(mode="json")
            yield from describe_options(getattr(model, name, nested), inner, f"{prefix}{key}.")
        elif field.description and name != "target" and not (prefix and name == "name"):
            shown = list(value) if isinstance(value, tuple) else value
            shown = shown if isinstance(shown, list | dict | int | float | None) else str(shown)
            yield f"  {f'{prefix}{key}={spell(shown)}':<40} {field.description}"
