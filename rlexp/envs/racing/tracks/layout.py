"""The raw contents of a track file, whatever its format: marked points, and perhaps a start."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from rlexp.core.errors import InputError, suggest
from rlexp.envs.racing.tracks.geometry import Points


class Kind(Enum):
    BLUE = auto()
    YELLOW = auto()
    SMALL_ORANGE = auto()
    BIG_ORANGE = auto()
    GUIDE = auto()  # a point on an edge where no cone stands
    TIMING = auto()  # a post at one end of a timing line
    CLUTTER = auto()


_KINDS = {
    name: kind
    for kind, names in {
        Kind.BLUE: ["blue", "b", "left"],
        Kind.YELLOW: ["yellow", "y", "right"],
        Kind.SMALL_ORANGE: ["orange", "small_orange", "orange_small"],
        Kind.BIG_ORANGE: ["big_orange", "orange_big", "large_orange", "orange_large"],
        Kind.GUIDE: ["invisible"],
        Kind.TIMING: ["timekeeping"],
        Kind.CLUTTER: ["unknown", "unknown_color", "midpoint", "active_noise", "inactive_noise"],
    }.items()
    for name in names
}


@dataclass
class Layout:
    marks: defaultdict[Kind, list[complex]] = field(default_factory=lambda: defaultdict(list))
    start: complex | None = None
    start_yaw: float | None = None
    closed: bool | None = None

    def points(self, *kinds: Kind) -> Points:
        return np.array([point for kind in kinds for point in self.marks[kind]], dtype=complex)


def normalised(label: str) -> str:
    """`Big Orange`, `big-orange` and `# big_orange` are all `big_orange`."""
    return "_".join(re.findall(r"[^\W_]+", label.lower()))


def find_kind(label: str) -> Kind | None:
    return _KINDS.get(normalised(label))


def kind_of(label: str, where: str) -> Kind:
    if kind := find_kind(label):
        return kind
    hint = suggest(label[:40], ["blue", "yellow", "orange", "big_orange", "unknown"])
    raise InputError(f"{where}: {label[:40]!r} is not a cone colour. {hint}")


def as_text(point: complex) -> str:
    """A position as messages show it."""
    return f"({point.real:z.1f}, {point.imag:z.1f})"
