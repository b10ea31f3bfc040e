"""Reads `key=value` arguments in Hydra's grammar, sweeps included."""

import itertools
import json
import math
import re
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import QuotedString
from hydra.errors import HydraException

from rlexp.core.errors import InputError

MOST_JOBS = 10_000
_MOST_NESTING = 16
_TEXT_KEYS = ("root", "name", "out", "variant", "baseline", "case")  # root=2024.10 is no number


class Override(NamedTuple):
    key: str
    value: Any

    def __str__(self) -> str:
        prefix = "+" if self.key in ("aug", "experiment") else ""
        return f"{prefix}{self.key}={spell(self.value)}"


def spell(value: Any) -> str:
    """A value as it would be typed."""
    if isinstance(value, list):
        return f"[{','.join(map(spell, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{spell(item)}" for key, item in value.items()) + "}"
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


def parse(text: str) -> list[Override]:
    """One override for each value that `text` sweeps over."""
    key, equals, value = text.partition("=")
    if not equals or not key.strip("+") or key.startswith(("~", "-")):
        raise InputError(f"{text} is not of the form key=value. See python -m rlexp --help")
    if sum(value.count(bracket) for bracket in "[{(") > _MOST_NESTING and re.search(
        rf"([\[{{(][^\]}})]*){{{_MOST_NESTING}}}", value
    ):
        raise InputError(f"{key} is nested more than {_MOST_NESTING} deep.")
    key = key.lstrip("+")
    # Hydra's grammar has no place for accents, `=` or brackets in a bare path, so quote for it.
    for attempt in (value, _quote_items(value), spell(value)):
        try:
            parsed = _parser().parse_override(f"key={attempt}")
        except HydraException as error:
            if re.match(r"(range|choice|sort|int|float)\(", value):
                raise InputError(f"{text}: {str(error).splitlines()[0]}") from error
            continue
        if not parsed.is_sweep_override():
            is_text = key in _TEXT_KEYS and isinstance(parsed.value(), int | float)
            return [Override(key, value if is_text else parsed.value())]
        if not (parsed.is_choice_sweep() or parsed.is_range_sweep()) or "glob(" in value:
            raise InputError(f"{text}: sweep over a list, such as 1,2,3, or over range(1,4).")
        values = list(itertools.islice(parsed.sweep_iterator(), MOST_JOBS + 1))
        if not values:
            raise InputError(f"{text} sweeps over nothing. Give it at least one value.")
        return [Override(key, _plain(item)) for item in values]
    raise InputError(f"{text} cannot be read. Put its value in single quotes.")


def parse_single(text: str) -> Override:
    first, *others = parse(text)
    if others:
        raise InputError(f"{text} gives several values. For a list, write {first.key}=[a,b].")
    return first


def expand(sweeps: Sequence[list[Override]]) -> list[list[Override]]:
    """Every combination. Of two sweeps of one key, the later holds."""
    by_key: dict[str, list[Override]] = {}
    for sweep in sweeps:
        by_key.pop(sweep[0].key, None)
        by_key[sweep[0].key] = sweep
    combinations = list(itertools.islice(itertools.product(*by_key.values()), MOST_JOBS + 1))
    check_job_count(len(combinations))
    return [list(combination) for combination in combinations]


def check_job_count(count: int) -> None:
    if count > MOST_JOBS:
        raise InputError(f"This sweep has more than {MOST_JOBS:,} jobs. Split it, or use a search.")


def apply(tree: dict[str, Any], override: Override) -> dict[str, Any]:
    """A copy of `tree` with one dotted key set."""
    nested = override.value
    for part in reversed(override.key.split(".")):
        nested = {part: nested}
    return merge(tree, nested)


def merge(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    merged = dict(under)
    for key, value in over.items():
        both = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merge(merged[key], value) if both else value
    return merged


@cache
def _parser() -> OverridesParser:
    return OverridesParser.create()


def _quote_items(value: str) -> str:
    is_list = value.startswith("[") and value.endswith("]")
    items = ",".join(spell(item.strip()) for item in (value[1:-1] if is_list else value).split(","))
    return f"[{items}]" if is_list else items


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return value.text if isinstance(value, QuotedString) else value
