"""Overrides such as `agent.lr=0.1`. Hydra parses them, sweeps included, and applies them."""

import itertools
import json
import math
import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple, cast

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra.core.override_parser import types as grammar
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from omegaconf import DictConfig, ListConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from rlexp.core.agent import Tree
from rlexp.core.errors import InputError
from rlexp.core.text import dotted

MAX_JOBS = 10_000
APPENDED_GROUPS = ("aug", "experiment")  # outside the defaults list, so Hydra wants a `+`
_MAX_NESTING = 16
_TEXT_KEYS = ("root", "name", "out", "variant", "baseline", "case")  # root=2024.10 is no number
_parser = cache(OverridesParser.create)


class Override(NamedTuple):
    key: str
    value: Any
    prefix: str = ""  # `+` appends a config group, and `~` deletes a key or a group

    def __str__(self) -> str:
        if self.prefix == "~" and self.value is None:
            return f"~{self.key}"
        prefix = self.prefix or "+" * (self.key in APPENDED_GROUPS)
        return f"{prefix}{self.key}={format_value(self.value)}"


def format_value(value: Any) -> str:
    """A value as it would be typed."""
    if isinstance(value, list):
        return f"[{','.join(map(format_value, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{format_value(item)}" for key, item in value.items()) + "}"
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if isinstance(value, float) and value >= 1e4 and float(f"{value:g}") == value:
        digits, exponent = f"{value:e}".split("e")
        return f"{digits.rstrip('0').rstrip('.')}e{int(exponent)}"
    if not isinstance(value, str):
        return json.dumps(value)
    is_word = re.fullmatch(r"[A-Za-z_/.][\w./:+@-]*", value, re.ASCII)
    if is_word and value.lower() not in ("true", "false", "null", "inf", "nan"):
        return value
    return "'" + re.sub(r"(\\*)('|$)", lambda m: m[1] * 2 + (m[2] and "\\'"), value) + "'"


def parse(text: str, options_of: Callable[[str], list[str]] = lambda group: []) -> list[Override]:
    """One override for each value that `text` sweeps over. `glob` picks from `options_of`."""
    if not (parts := re.fullmatch(r"(~|\+{0,2})([^-+~=][^=]*)(?:=(.*))?", text, re.DOTALL)) or (
        parts[3] is None and parts[1] != "~"
    ):
        raise InputError(
            f"{text} is not of the form key=value, with no space in it, as in seed=0,1,2. "
            "See python -m rlexp --help"
        )
    prefix, key, typed = parts[1][:1], re.sub(r"\[(\d+)]", r".\1", parts[2]), parts[3]
    parsed = _parse_value(key, "null" if typed is None else typed)
    if not parsed.is_sweep_override():
        is_text = key in _TEXT_KEYS and isinstance(parsed.value(), int | float)
        return [Override(key, typed if is_text else parsed.value(), prefix)]
    if parsed.is_interval_sweep():
        raise InputError(f"{text}: interval() is for searches. Use search.space, or a list.")
    if key.startswith(("hydra.", "hydra/")):
        raise InputError(
            f"{text}: Hydra's own settings cannot be swept. If that is one value, quote it: "
            f'"{prefix}{key}={format_value(typed)}"'
        )
    if isinstance(glob := parsed.value(), grammar.Glob):
        values: list[Any] = glob.filter(options_of(key))
    elif key in _TEXT_KEYS and re.fullmatch(r"[\w.,]+", typed):
        values = typed.split(",")
    else:
        values = list(itertools.islice(parsed.sweep_iterator(), MAX_JOBS + 1))
    if not values:
        raise InputError(f"{text} sweeps over nothing. Give it at least one value.")
    return [Override(key, grammar.Override._convert_value(value), prefix) for value in values]


def parse_single(text: str) -> Override:
    first, *others = parse(text)
    if others:
        raise InputError(f"{text} gives several values. For a list, write {first.key}=[a,b].")
    return first


def keys_among(override: Override, keys: Iterable[str]) -> list[str]:
    """Those of the dotted `keys` that the override sets, as a whole or in part."""
    typed = dotted({override.key: override.value})
    return [key for key in keys if any(f"{each}.".startswith(f"{key}.") for each in typed)]


def apply(tree: Tree, override: Override) -> Tree:
    """A copy of `tree` with one key set or deleted.

    Any key may be new, as with Hydra's `++`: typos are found later, with better advice.
    """
    top = override.key.partition(".")[0]  # OmegaConf is slow, so it gets only this part
    kind = grammar.OverrideType.DEL if override.prefix == "~" else grammar.OverrideType.FORCE_ADD
    change = grammar.Override(kind, override.key, grammar.ValueType.ELEMENT, override.value)
    change.input_line = str(override)
    part = OmegaConf.create({top: tree[top]} if top in tree else {})
    try:
        if isinstance(override.value, dict | list):
            earlier = OmegaConf.select(part, override.key, throw_on_resolution_failure=False)
            if (type(earlier), type(override.value)) in ((ListConfig, dict), (DictConfig, list)):
                OmegaConf.update(part, override.key, None)  # Hydra would fail to merge the two
        ConfigLoaderImpl._apply_overrides_to_config([change], part)
    except (HydraException, OmegaConfBaseException, ValueError, TypeError) as error:
        problem = str(error.__cause__ or error).splitlines()[0].removesuffix(".")
        raise InputError(f"{override}: {problem}. --cfg job shows the config.") from error
    others = {key: value for key, value in tree.items() if key != top}
    return others | cast(Tree, OmegaConf.to_container(part))


def merge(under: Tree, over: Tree) -> Tree:
    """As OmegaConf.merge, which would take most of the time that planning a sweep may."""
    merged = dict(under)
    for key, value in over.items():
        both = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merge(merged[key], value) if both else value
    return merged


def _parse_value(key: str, typed: str) -> grammar.Override:
    if re.search(rf"([\[{{(][^\]}})\[{{(]*){{{_MAX_NESTING + 1}}}", typed):
        raise InputError(f"{key} is nested more than {_MAX_NESTING} deep.")
    # Hydra's grammar has no place for accents, `=` or brackets in a bare path, so quote for it.
    for attempt in (typed, _quote_items(typed), format_value(typed)):
        try:
            return _parser().parse_override(f"key={attempt}")
        except HydraException as error:
            if re.match(r"(range|choice|glob|sort|shuffle|int|float)\(", typed):
                raise InputError(f"{key}={typed}: {str(error).splitlines()[0]}") from error
    raise InputError(f"{key}={typed} cannot be read. Put its value in single quotes.")


def _quote_items(value: str) -> str:
    is_list = value.startswith("[") and value.endswith("]")
    parts = (value[1:-1] if is_list else value).split(",")
    items = ",".join(format_value(part.strip()) for part in parts)
    return f"[{items}]" if is_list else items
