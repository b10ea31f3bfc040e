"""Reads a view from YAML, with the line of every key, and writes the view that a report used."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from rlexp.core.errors import InputError
from rlexp.core.limits import check_size
from rlexp.reports.files.users_text import read_users_text
from rlexp.reports.view import Located, View, parse_view

_HEADER = """\
# The view that this report used. Edit it, and run the report again: an edited view.yaml is used
# and kept. Delete it to go back to the defaults.
"""
_HINTS = {
    "groups": "shown in this order; delete a line to hide one",
    "tasks": "likewise; add `metric: NAME` to choose what stands for one across tasks",
    "checkpoint": "or last",
    "statistic": "or deviation, or iqm",
    "smoothing": "the share of a run that a curve's moving average spans; 0 for none",
    "digits": "after the decimal point",
    "width": "of the figures: page, column, or such as 8.5cm",
    "scores": "a CSV file of task,low,high, to normalise scores across tasks",
}


def read_view(path: Path, source: str = "") -> View:
    """`source` names it in messages, in place of its path."""
    text = read_users_text(path, "view").replace("\xa0", " ")  # as pasted from a web page
    try:
        check_size(text, path)
        node = yaml.compose(text, yaml.SafeLoader)
    except yaml.YAMLError as error:
        raise InputError(f"{path}, {_yaml_problem(error, text)}") from None
    view = parse_view(node and _located(node, path), source or str(path))
    scores = view.scores and str(path.absolute().parent / Path(view.scores).expanduser())
    return view.model_copy(update={"scores": scores})


def view_text(view: View, hints: Mapping[str, str]) -> str:
    """`hints` has further comments: on a key, or on one task."""
    lines, hints = [_HEADER], _HINTS | dict(hints)
    for key, value in view.model_dump(mode="json").items():
        if isinstance(value, dict) and value:
            lines.append(f"{key}:" + _comment(hints.get(key)))
            lines += [
                f"  {_flow(name)}: {_flow(entry)}" + _comment(hints.get(f"{key}.{name}"))
                for name, entry in value.items()
            ]
        else:
            unset = "all" if isinstance(value, dict) else "null" if key == "scores" else "auto"
            text = unset if value in (None, {}) else _flow(value)
            lines.append(f"{key}: {text}" + _comment(hints.get(key)))
    return "\n".join([*lines, ""])


def _comment(text: str | None) -> str:
    return f"  # {''.join(filter(str.isprintable, text))}" if text else ""


def _flow(value: Any) -> str:
    """On one line, and without quotes where YAML needs none."""
    if isinstance(value, dict):
        return f"{{{', '.join(f'{k}: {_flow(v)}' for k, v in value.items() if v is not None)}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    text = str(value)
    if re.fullmatch(r"\w([\w .=/+()-]*[\w)])?", text) and text.lower() != "null":
        return text
    quoted = yaml.dump(text, default_style='"', allow_unicode=True, width=10**6).strip()
    return quoted.replace("\xa0", r"\_")  # a bare one would be read as a space


def _located(node: yaml.Node, path: Path) -> Any:
    """Scalars stay text, so that a group may be called `no` or `1.10`."""
    if isinstance(node, yaml.SequenceNode):
        return [_located(item, path) for item in node.value]
    if isinstance(node, yaml.ScalarNode):
        text = Located(node.value)
        text.line = node.start_mark.line + 1
        return None if node.tag.endswith(":null") else text
    tree = {}
    for key_node, value_node in node.value:
        key, place = _located(key_node, path), f"{path}, line {key_node.start_mark.line + 1}"
        if not isinstance(key, str):
            raise InputError(f"{place}: put this name in quotes.")
        if key in tree:
            raise InputError(f"{place}: `{key}` is given twice. Remove one.")
        tree[key] = _located(value_node, path)
    return tree


def _yaml_problem(error: yaml.YAMLError, text: str) -> str:
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        line = text.count("\n", 0, getattr(error, "position", 0)) + 1
        return f"line {line}: it holds a control character. Remove it."
    # An unclosed bracket or quote shows only later, so name the line that opened it.
    is_unclosed = re.search("flow|quoted|simple key", error.context or "")
    line = ((is_unclosed and error.context_mark) or error.problem_mark).line
    if "\t" in "".join(text.split("\n")[line : line + 1]):
        return f"line {line + 1}: YAML allows no tabs. Use spaces."
    return (
        f"line {line + 1}: this is not valid YAML ({error.problem}). Check the indentation and "
        "the brackets, and quote text that holds : # , or brackets."
    )
