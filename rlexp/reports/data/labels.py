"""Finds the few things that tell configs apart, and names each config by them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import Any, NamedTuple, TypeGuard

Factors = dict[str, Any]
"""The keys, as they are typed, that set a config apart from others, with its values."""

CONTINUED = "continued"  # stands for a value of init_from
_MAX_LABEL_KEYS = 4
_BY_VALUE = ("variant", "env", "agent")  # a label gives only their values
_ALSO_SETS = {"agent": ("train.",), "env": ("agent.", "train.", "reward.")}  # through tuned/


class Config(NamedTuple):
    choices: Mapping[str, str]  # the groups that it was composed from, and its `variant`
    settings: Mapping[str, Any]


def find_factors(configs: Sequence[Config]) -> list[Factors]:
    """For each config, the choices that vary, and the varying settings that no choice explains.

    `agent=sac` against `agent=ppo` explains every `agent.*` that differs; `agent.lr` is a factor
    only where it differs between two configs of the same agent. A variant explains everything.
    """
    factors: list[Factors] = [{} for _ in configs]
    choices = all_keys(config.choices for config in configs)
    choices.sort(key=lambda choice: (*_BY_VALUE, choice).index(choice))
    settings = all_keys(config.settings for config in configs)

    def families(explainers: list[str]) -> Iterable[list[int]]:
        found = defaultdict(list)
        for index, config in enumerate(configs):
            found[tuple(map(config.choices.get, explainers))].append(index)
        return found.values()

    def varies(key: str, family: list[int]) -> bool:
        return len({repr(configs[index].settings.get(key)) for index in family}) > 1

    settings = [key for key in settings if varies(key, list(range(len(configs))))]
    for choice in choices:
        for family in families(["variant"] if choice != "variant" else []):
            picked = {i: configs[i].choices.get(choice) for i in family}
            matters = any(varies(key, family) for key in settings if _explains(choice, key))
            if len(set(picked.values())) > 1 and (matters or choice in _BY_VALUE):
                for index, option in picked.items():
                    if option or choice != "variant":
                        factors[index][choice] = option or "default"
    for key in settings:
        for family in families([choice for choice in choices if _explains(choice, key)]):
            for index in family if varies(key, family) else ():
                if key in configs[index].settings:
                    factors[index][key] = configs[index].settings[key]
    return factors


def make_labels(factors: Sequence[Factors]) -> list[str]:
    """Short labels. Of many keys, those not needed to tell them apart are only counted."""

    def named(keys: list[str]) -> list[str]:
        short = short_keys(keys)
        return [_label({short[k]: own[k] for k in keys if k in own}) for own in factors]

    keys = all_keys(factors)
    keys.sort(key=lambda key: (*_BY_VALUE, key).index(key))
    distinct = len(set(named(keys)))
    for key in reversed(keys.copy()):
        rest = [other for other in keys if other != key]
        is_long = any(key in own and len(own.keys() & keys) > _MAX_LABEL_KEYS for own in factors)
        if is_long and "." in key and key != "train.steps" and len(set(named(rest))) == distinct:
            keys = rest
    dropped = (len(own.keys() - keys) for own in factors)
    return [
        f"{name} +{count} more" if count else name
        for name, count in zip(named(keys), dropped, strict=True)
    ]


def short_keys(keys: Iterable[str]) -> dict[str, str]:
    """`lr` for `agent.lr`, unless two keys would then read alike."""
    short = {key: re.sub(r"^(agent|env|aug)[./]", "", key) for key in keys}
    uses = Counter(short.values())
    return {key: word if uses[word] == 1 else key for key, word in short.items()}


def format_value(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(format_value, value))}]"
    if isinstance(value, dict):
        items = ",".join(f"{k}={format_value(v)}" for k, v in value.items() if k != "_target_")
        return f"{str(value.get('_target_', '')).rpartition('.')[2]}({items})"
    if isinstance(value, str):
        return "/".join(parts[-2:]) if len(parts := PurePath(value).parts) > 2 else value
    if is_number(value):
        digits = 6 if float(f"{value:.6g}") == value else 12  # 1e6, but 1000000.1
        return re.sub(r"e\+?(-?)0*", r"e\1", f"{value:.{digits}g}")
    return "none" if value is None else str(value).lower()


def format_steps(steps: int | None) -> str:
    """Such as 200k or 2.5M."""
    if steps is None:
        return "none"
    thousands = min((len(str(steps)) - 1) // 3, 3)
    return f"{steps / 1000**thousands:.7g}{('', 'k', 'M', 'G')[thousands]}"


def is_number(value: Any) -> TypeGuard[int | float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def natural_key(value: Any) -> tuple[int, Any]:
    """A sort key: `none` and the like first, then numbers by size, then text, then `a+b`."""
    if is_number(value):
        return (1, value)
    if isinstance(value, list):
        return (2, tuple(map(natural_key, value)))
    text = format_value(value)
    return (0, 0) if text in ("none", "default", "off", "false") else (3 + text.count("+"), text)


def _label(factors: Factors) -> str:
    texts = {k: value if k in _BY_VALUE else format_value(value) for k, value in factors.items()}
    words = [text if key in _BY_VALUE else f"{key}={text}" for key, text in texts.items()]
    words = [CONTINUED if word == f"init_from={CONTINUED}" else word for word in words]
    if factors.keys() & _BY_VALUE:  # `sac` beside `sac aug=mirror` is clear enough
        words = [word for word in words if word not in ("aug=none", "reward=default")]
    return " ".join(words)


def _explains(choice: str, key: str) -> bool:
    own = choice.replace("/", ".") + "."
    return choice == "variant" or key.startswith((own, *_ALSO_SETS.get(choice, ())))


def all_keys(mappings: Iterable[Mapping[str, Any]]) -> list[str]:
    return list(dict.fromkeys(key for mapping in mappings for key in mapping))
