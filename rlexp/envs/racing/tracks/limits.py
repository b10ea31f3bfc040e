"""How much a track file may hold. Each limit is far beyond any real circuit."""

from rlexp.core.errors import InputError

MOST_BYTES = 5_000_000
MOST_VALUES = 500_000  # in a YAML file, with its aliases written out
DEEPEST_NESTING = 30
MOST_CONES = 25_000
LONGEST_M = 30_000
FARTHEST_M = 1e8  # from the origin


def require_length(length_m: float) -> None:
    if length_m > LONGEST_M:
        raise InputError(
            f"the track is {length_m / 1000:,.0f} km long, and the limit is {LONGEST_M // 1000} "
            "km. Check that positions are in metres."
        )
