"""Turns a failed check of settings into one message, in the words that the user typed."""

from collections.abc import Mapping
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from rlexp.core.errors import InputError, suggest

Model = TypeVar("Model", bound=BaseModel)


class UnknownKeyError(InputError):
    """The settings have no option of this name."""

    def __init__(self, message: str, key: str = "") -> None:
        super().__init__(message)
        self.key = key


def validate(
    model: type[Model], values: Mapping[str, Any], prefix: str = "", owner: str = "rlexp"
) -> Model:
    """`prefix` is the dotted key of `values`, and `owner` is what has these options."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
    path, owning = _follow(model, problem["loc"])
    known = [name for name in owning.model_fields if name != "target"]
    key = ".".join([prefix, *path]).lstrip(".")
    if problem["type"] == "extra_forbidden":
        advice = getattr(owning, "synonyms", {}).get(path[-1])
        advice = advice or suggest(path[-1], known, max_listed=40)
        if "." in path[-1]:
            advice = "In YAML, nest the parts of a dotted key."
        raise UnknownKeyError(f"{owner} has no option {key}. {advice}", key)
    if problem["type"] == "missing":
        raise InputError(f"{owner} needs a value for {key}. Give {key}=...")
    reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if problem["type"] == "model_type":
        reason = f"it is a group of options. Set one, such as {key}.{next(iter(known))}=..."
    if problem["type"] == "string_type" and isinstance(problem["input"], bool):
        reason = "YAML reads yes, no, on and off as true and false. Put the word in quotes"
    if problem["type"] in ("int_type", "int_parsing", "float_type", "float_parsing"):
        reason = "it should be one number. To sweep, give -m and 0,1,2, or hydra.sweeper.params"
        if isinstance(problem["input"], str) and "," not in problem["input"]:
            reason = "it should be a plain number with no unit, such as 2 or 1e4"
    given = "" if isinstance(problem["input"], dict) else f"={problem['input']}"[:200]
    raise InputError(f"{key or owner}{given}: {reason.removesuffix('.')}.")


def nested_settings(annotation: Any) -> type[BaseModel] | None:
    """The settings class that a field holds, alone or in a union, list or dictionary."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(nested_settings, get_args(annotation))), None)


def _follow(
    model: type[BaseModel], location: tuple[int | str, ...]
) -> tuple[list[str], type[BaseModel]]:
    """The keys on the way to a problem, and the last settings on that way."""
    path = []
    for part in map(str, location):
        if "[" in part or part in ("str", "int", "float", "bool", model.__name__):
            continue  # the arm of a union
        path.append(part)
        if field := model.model_fields.get(part):
            model = nested_settings(field.annotation) or model
    return path, model
