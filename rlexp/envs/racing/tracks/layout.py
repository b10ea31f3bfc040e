"""The raw contents of a track file, whatever its format: marked points, and perhaps a start."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from enum import Enum

import numpy as np

from rlexp.core.errors import InputError, suggest
from rlexp.envs.racing.tracks.geometry import Points, to_xy

# How much a file may hold. Each limit is far beyond any real circuit.
MAX_FILE_BYTES = 5_000_000
MAX_YAML_VALUES = 500_000  # with aliases written out
MAX_TRACK_CONES = 25_000
MAX_COORDINATE_M = 1e8


class Kind(Enum):
    """What stands at a point. Each value lists the names that files give it."""

    BLUE = ("blue", "b", "left")
    YELLOW = ("yellow", "y", "right")
    SMALL_ORANGE = ("orange", "small_orange", "orange_small")
    BIG_ORANGE = ("big_orange", "orange_big", "large_orange", "orange_large")
    GUIDE = ("invisible",)  # a point on an edge where no cone stands
    TIMING = ("timekeeping",)  # a post at one end of a timing line
    CLUTTER = ("unknown", "unknown_color", "midpoint", "active_noise", "inactive_noise")


_KINDS = {name: kind for kind in Kind for name in kind.value}


@dataclass
class Layout:
    marks: defaultdict[Kind, list[complex]] = field(default_factory=lambda: defaultdict(list))
    start: complex | None = None
    start_yaw: float | None = None
    closed: bool | None = None
    timing_point: complex | None = None  # the middle of a timing line that has no posts
    centreline_width_m: float | None = None  # the median, if the cones were placed along one
    colour_advice: str = ""  # for refusals, where colours are codes that teams differ on

    def points(self, *kinds: Kind) -> Points:
        return np.array([point for kind in kinds for point in self.marks[kind]], dtype=complex)

    def require_plausible_numbers(self) -> None:
        points = np.append(self.points(*Kind), [self.start or 0, self.timing_point or 0])
        if (count := len(self.points(*Kind))) > MAX_TRACK_CONES:
            raise InputError(f"it holds {count:,} points, and the limit is {MAX_TRACK_CONES:,}.")
        if (farthest_m := np.abs(to_xy(points)).max()) > MAX_COORDINATE_M:
            raise InputError(f"a position is {farthest_m:.3g} m out. Check that it is in metres.")
        blue, yellow = self.points(Kind.BLUE), self.points(Kind.YELLOW)
        if min(len(blue), len(yellow)) < 3:
            raise InputError(
                f"it holds {len(blue)} blue and {len(yellow)} yellow cones. A track needs at least "
                "three of each: blue on the left and yellow on the right."
            )
        if (span := np.abs(blue - blue[0]).max()) < 1:
            raise InputError(
                f"its blue cones all lie within {span:.2g} m. Give positions in metres, not in "
                "degrees of latitude and longitude."
            )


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
