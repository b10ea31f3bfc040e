"""The colour, dashes and marker by which a group is known in every figure."""

from collections.abc import Iterable
from typing import NamedTuple

# Okabe and Ito's colours, which the colour-blind can tell apart, with grey for their faint yellow.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")
_MARKERS = "osD^vPX*"


class Look(NamedTuple):
    colour: str = COLOURS[0]
    marker: str = _MARKERS[0]
    pattern: int = 0  # 0 for solid; 1 and 2 are dashes or hatches, for colours that are used again


def assign_looks(names: Iterable[str]) -> dict[str, Look]:
    count = len(COLOURS)
    return {
        name: Look(COLOURS[k % count], _MARKERS[(k + k // count) % count], k // count % 3)
        for k, name in enumerate(dict.fromkeys(names))
    }
