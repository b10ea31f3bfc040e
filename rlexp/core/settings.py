"""The base of every typed config: an option's type, default, range and meaning stand together."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from rlexp.core.errors import InputError


def _refuse_booleans(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("Input should be a number")
    return value


Number = Annotated[float, BeforeValidator(_refuse_booleans)]
Whole = Annotated[int, BeforeValidator(_refuse_booleans), Field(ge=0, lt=2**63)]
Count = Annotated[Whole, Field(ge=1)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Share = Annotated[Number, Field(ge=0, le=1)]


class Settings(BaseModel):
    """Refuses unknown keys and bad values. The string under a field is its help text."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )
    synonyms: ClassVar[Mapping[str, str]] = {}  # another library's key -> what to use instead

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_"):
            raise InputError(
                f"{type(self).__name__} sets self.{name}, but it holds only options, which never "
                "change. Declare an option in the class, as `name: float = 1.0`. Keep what changes "
                "in an agent's model, or in a task's environment."
            )
        super().__setattr__(name, value)


class Plugin(Settings):
    """Settings whose class a YAML file names, so that users can bring their own."""

    family: ClassVar[str] = ""  # whose files in reward/ and tuned/ serve where `name` has none
    heavy_modules: ClassVar[tuple[str, ...]] = ()  # a sweep imports these once for all its jobs

    target: str = Field("", alias="_target_")
    """The class that implements this task or agent, as module.Class."""
    name: str
    """The name in folders and tables, which also selects the files in reward/ and tuned/."""

    def names(self) -> tuple[str, str]:
        return self.name, self.family


def absolute(path: str) -> str:
    """A path that the user typed, in a form that still holds from another folder."""
    return str(Path(path).expanduser().absolute())
