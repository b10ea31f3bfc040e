"""A view: what a report shows, and how. docs/views.md describes its keys."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal

from PIL import ImageColor
from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, ValidationError

from rlexp.core.errors import InputError, suggest
from rlexp.core.settings import Number, Settings, Share, Whole

StatisticName = Literal["interval", "deviation", "iqm"]
Keys = tuple[str, ...]

PAGE_WIDTH_IN = 6.4  # two-column articles are 6.5 to 7.2 inches wide
_WIDTHS_IN = {"page": PAGE_WIDTH_IN, "column": 3.15}
_UNITS_IN = {"in": 1.0, "cm": 1 / 2.54, "mm": 1 / 25.4, "pt": 1 / 72.27}


def _hex_colour(text: str) -> str:
    try:
        return "#{:02x}{:02x}{:02x}".format(*ImageColor.getrgb(text))
    except ValueError:
        raise ValueError('it should be a name such as teal, or a code such as "#0072b2"') from None


def _inches(value: Any) -> float:
    text = str(value).lower().replace(",", ".")
    number = re.fullmatch(r"(\d+\.?\d*) ?(in|cm|mm|pt)?", text)
    inches = float(number[1]) * _UNITS_IN[number[2] or "in"] if number else _WIDTHS_IN.get(text, 0)
    if not 2 <= inches <= 20:
        raise ValueError("it should be page, column, or 2 to 20 inches, such as 3.25in or 8.5cm")
    return inches


_ANY_CASE = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
Label = Annotated[str, Field(min_length=1, max_length=200)]
Digits = Annotated[Whole, Field(le=15)]


class Entry(Settings):
    label: Label | None = None


class GroupEntry(Entry):
    colour: Annotated[str, AfterValidator(_hex_colour)] | None = None


class TaskEntry(Entry):
    metric: str | None = None  # the one that stands for it across tasks


class MetricEntry(Entry):
    digits: Digits | None = None
    better: Annotated[Literal["higher", "lower"] | None, _ANY_CASE] = None


_ENTRIES: dict[str, type[Entry]] = {
    "groups": GroupEntry,
    "tasks": TaskEntry,
    "metrics": MetricEntry,
    "suites": Entry,
}


class View(Settings):
    """An empty mapping stands for all groups, tasks, metrics or suites."""

    groups: dict[str, GroupEntry] = Field(default_factory=dict)
    tasks: dict[str, TaskEntry] = Field(default_factory=dict)
    metrics: dict[str, MetricEntry] = Field(default_factory=dict)
    suites: dict[str, Entry] = Field(default_factory=dict)
    checkpoint: Annotated[Literal["best", "last"], _ANY_CASE] = "best"
    statistic: Annotated[StatisticName, _ANY_CASE] = "interval"
    smoothing: Share = 0.1
    digits: Digits | None = None
    width: Annotated[Number, BeforeValidator(_inches)] | None = None
    scores: str | None = None

    _source: str = PrivateAttr("The view")
    _lines: dict[Keys, int] = PrivateAttr(default_factory=dict)

    @property
    def source(self) -> str:
        return self._source

    def add_alias(self, kind: str, typed: str, name: str) -> None:
        """So that `place` finds an entry under its full name too."""
        own = {keys[2:]: line for keys, line in self._lines.items() if keys[:2] == (kind, typed)}
        self._lines = self._lines | {(kind, name, *rest): line for rest, line in own.items()}

    def place(self, *keys: str) -> str:
        """The start of a message about this key: its file and line."""
        return _place(self._source, self._lines, keys)


class Located(str):
    """Text that knows its line in a file."""

    line = 0


def fold(name: str) -> str:
    """Names match whatever their letter case, their spacing and the encoding of accents."""
    return " ".join(unicodedata.normalize("NFKC", name).split()).casefold()


def find(entries: Mapping[str, Entry], names: Iterable[str]) -> str | None:
    """The key of the first entry that has one of these names. An exact match goes first."""
    names = list(names)
    exact = (name for name in names if name in entries)
    alike = (key for name in names for key in entries if fold(key) == fold(name))
    return next(exact, None) or next(alike, None)


def parse_view(tree: Any, source: str) -> View:
    """Checks a view as YAML gave it. `source` names its file in messages."""
    lines: dict[Keys, int] = {}
    values = _options(tree or {}, View, (), source, lines)
    for kind in _ENTRIES.keys() & values.keys():
        values[kind] = _entries(values[kind], kind, source, lines)
    try:
        view = View.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        keys = tuple(map(str, problem["loc"]))
        reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        given = f"{keys[-1]}: {problem['input']}"[:200]
        raise InputError(f"{_place(source, lines, keys)}: `{given}`: {reason}.") from None
    view._source, view._lines = source, lines
    return view


def _options(
    tree: Any, model: type[Settings], path: Keys, source: str, lines: dict[Keys, int]
) -> dict[str, Any]:
    """The keys of `model` that have a value."""
    known, values = list(model.model_fields), {}
    if not isinstance(tree, Mapping):
        place = _place(source, lines, path)
        raise InputError(f"{place}: write `key: value` lines here. The keys: {', '.join(known)}.")
    for typed, value in tree.items():
        key = fold(str(typed)).replace("color", "colour")
        is_repeated = (*path, key) in lines
        lines[*path, key] = getattr(typed, "line", 0)
        place = _place(source, lines, (*path, key))
        if key not in known:
            raise InputError(f"{place}: there is no key `{typed}` here. {suggest(key, known)}")
        if is_repeated:
            raise InputError(f"{place}: `{typed}` is given twice. Remove one.")
        if key == "colour" and value is None:
            raise InputError(f'{place}: # starts a comment. Quote the colour: "#0072b2".')
        if value is not None and (key not in ("digits", "width") or fold(str(value)) != "auto"):
            values[key] = value
    return values


def _entries(tree: Any, kind: str, source: str, lines: dict[Keys, int]) -> dict[str, Any]:
    """From a mapping, a list or `a, b`. A name stands alone, with its label, or with options."""
    if isinstance(tree, str):
        tree = [] if fold(tree) == "all" else re.split(r",\s*(?![^[]*])", tree)
    entries: dict[str, Any] = {}
    for item in tree if isinstance(tree, list) else [tree]:
        pairs: list[tuple[Any, Any]]
        if isinstance(item, Mapping) and item is not tree and "name" in item:
            pairs = [(item["name"], {key: item[key] for key in item if key != "name"})]
        else:
            pairs = list(item.items()) if isinstance(item, Mapping) else [(item, None)]
        for typed, options in pairs:
            path = (kind, name := str(typed))
            lines[path] = getattr(typed, "line", 0)
            if name in entries:
                raise InputError(f"{_place(source, lines, path)}: {name} is listed twice.")
            if not isinstance(options, Mapping | list):
                options = {"label": options}
            entries[name] = _options(options, _ENTRIES[kind], path, source, lines)
    return entries


def _place(source: str, lines: Mapping[Keys, int], keys: Keys) -> str:
    nearest = (lines.get(keys[:length]) for length in range(len(keys), 0, -1))
    line = next(filter(None, nearest), None)
    return f"{source}, line {line}" if line else ", ".join([source, *keys[:2]])
