"""How much a track file may hold. Each limit is far beyond any real circuit."""

from rlexp.core.errors import InputError

MAX_FILE_BYTES = 5_000_000
MAX_YAML_VALUES = 500_000  # with aliases written out
MAX_TRACK_CONES = 25_000
MAX_LENGTH_M = 30_000
MAX_COORDINATE_M = 1e8


def require_length(length_m: float) -> None:
    if length_m > MAX_LENGTH_M:
        raise InputError(
            f"the track is {length_m / 1000:,.0f} km long, and the limit is {MAX_LENGTH_M // 1000} "
            "km. Check that positions are in metres."
        )
