"""A track that is ready to drive."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from rlexp.core.errors import InputError
from rlexp.envs.racing.tracks.geometry import Floats, Points, from_xy, stations_m

MAX_LENGTH_M = 30_000  # far beyond any real circuit
SPACING_M = 0.5  # between centreline points
SPAWN_TO_GATE_M = 6.0  # where the rules stage a car, behind the start line

# A cone is hit when its centre is this near the car's, along and across the car.
HIT_HALF_LENGTH_M = 1.65
HIT_HALF_WIDTH_M = 0.85


def require_length(length_m: float) -> None:
    if length_m > MAX_LENGTH_M:
        raise InputError(
            f"the track is {length_m / 1000:,.0f} km long, and the limit is {MAX_LENGTH_M // 1000} "
            "km. Check that positions are in metres."
        )


def hits_cone(position: complex, heading: complex, cones: Points) -> bool:
    local = (cones - position) / heading
    hits = (np.abs(local.real) < HIT_HALF_LENGTH_M) & (np.abs(local.imag) < HIT_HALF_WIDTH_M)
    return bool(hits.any())


@dataclass(frozen=True, eq=False)
class Track:
    """Positions are (n, 2) arrays in metres, in the frame of the file that they came from."""

    name: str
    left: Floats  # blue cones, in driving order
    right: Floats  # yellow cones, in driving order
    orange: Floats
    closed: bool
    centreline: Floats  # evenly spaced, from level with the spawn; no point is repeated
    widths_m: Floats  # at each centreline point
    start: tuple[float, float, float]  # the spawn: x, y, yaw
    small_orange_count: int = 0  # they come last in `orange`, after the big cones of the gates
    notes: tuple[str, ...] = ()  # what reading the file changed or left out
    gate_m: float = SPAWN_TO_GATE_M  # along the centreline, from the spawn to the first timing gate
    strays: Floats = field(default_factory=lambda: np.empty((0, 2)))  # cones that were set aside

    @cached_property
    def length_m(self) -> float:
        return float(stations_m(from_xy(self.centreline), self.closed)[-1])

    @cached_property
    def half_width_m(self) -> float:
        return float(np.median(self.widths_m) / 2)

    @property
    def cones(self) -> Floats:
        return np.concatenate([self.left, self.right, self.orange])

    def orange_by_size(self) -> tuple[Floats, Floats]:
        """The big orange cones, and the small ones."""
        big_count = len(self.orange) - self.small_orange_count
        return self.orange[:big_count], self.orange[big_count:]

    def mirrored(self) -> "Track":
        """Reflected in the x axis, with the colours swapped so that blue stays on the left."""
        flip = np.array([1.0, -1.0])
        x, y, yaw = self.start
        return replace(
            self,
            left=self.right * flip,
            right=self.left * flip,
            orange=self.orange * flip,
            strays=self.strays * flip,
            centreline=self.centreline * flip,
            start=(x, -y, -yaw),
        )
