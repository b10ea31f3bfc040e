"""How a symmetric task's observations and actions look in a mirror."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Reflection(NamedTuple):
    """The mirror image of a vector `x` is `x[order] * signs`."""

    order: np.ndarray
    signs: np.ndarray

    @classmethod
    def of(cls, order: Sequence[int] | np.ndarray, negated: Sequence[int] = ()) -> "Reflection":
        signs = np.ones(len(order), np.float32)
        signs[list(negated)] = -1
        return cls(np.asarray(order, np.int64), signs)

    @classmethod
    def joined(cls, parts: Sequence["Reflection"]) -> "Reflection":
        """Of vectors laid end to end."""
        starts = np.cumsum([0, *(len(part.order) for part in parts)])
        orders = [part.order + start for part, start in zip(parts, starts, strict=False)]
        return cls(np.concatenate(orders), np.concatenate([part.signs for part in parts]))

    def by(self, columns: "Reflection") -> "Reflection":
        """Of a matrix, flattened, whose rows reflect as this does."""
        order = self.order[:, None] * len(columns.order) + columns.order
        return Reflection(order.ravel(), np.outer(self.signs, columns.signs).ravel())

    def among(self, chosen: np.ndarray) -> "Reflection | None":
        """Of the `chosen` entries, unless the image of one is missing."""
        places = np.full(len(self.order), -1)
        places[chosen] = np.arange(len(chosen))
        order = places[self.order[chosen]]
        return None if (order < 0).any() else Reflection(order, self.signs[chosen])


class Mirror(NamedTuple):
    observations: Reflection  # of one frame
    actions: Reflection  # of the numbers in an action, or of a row with a value for each choice
