"""How a task's observations become the rows that a network reads."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rlexp.core.agent import Tree
from rlexp.core.errors import InputError
from rlexp.core.pictures import MAX_GRID_SIDE, picture_layout
from rlexp.core.task import Feature, Interface

VARIANCE_FLOOR = 1e-6


class Picture(NamedTuple):
    """A picture or a grid, with its stacked frames as further channels."""

    feature: Feature  # of its present frame
    columns: np.ndarray  # of the observation, in the shape (height, width, channels)

    @property
    def is_bytes(self) -> bool:
        return self.feature.kind != "real"

    @property
    def is_large(self) -> bool:
        """Whether it is too large for each of its cells to matter."""
        return max(self.columns.shape[:2]) > MAX_GRID_SIDE

    @property
    def codes(self) -> int:
        """How many tile codes it has, or 0 if its values are amounts or flags."""
        has_codes = self.feature.kind == "integer" and self.feature.high > 1
        return int(self.feature.high) + 1 if has_codes else 0

    @property
    def scale(self) -> float:
        """Brings brightness to at most 1, and leaves tile codes as they are."""
        if self.feature.kind == "pixels":
            return 1 / 255
        return 1.0 if self.is_bytes else 1 / max(-self.feature.low, self.feature.high, 1.0)


class Inputs:
    """A row holds the plain numbers, then pictures of real numbers, then pictures of bytes."""

    def __init__(self, interface: Interface, names: Sequence[str] | None, *, flat: bool) -> None:
        chosen = interface.features if names is None else [*map(interface.feature, names)]
        frames: dict[str, list[Feature]] = {}
        for feature in chosen:
            if feature.shape and not flat:
                frames.setdefault(re.sub(r"_lag\d+$", "", feature.name), []).append(feature)
        pictures = [_picture(interface, stack) for stack in frames.values()]
        self.pictures = sorted(pictures, key=lambda picture: picture.is_bytes)

        plain = [feature.name for feature in chosen if flat or not feature.shape]
        if names is None and not pictures:
            self.vector = interface.columns()
        else:
            self.vector = interface.columns(plain) if plain else np.zeros(0, int)
        self.columns = np.concatenate([self.vector, *(p.columns.ravel() for p in self.pictures)])
        self.width, self.raw_width = len(self.columns), interface.width
        self.float_width = self.width - sum(p.columns.size for p in pictures if p.is_bytes)
        scales = [np.full(picture.columns.size, picture.scale) for picture in self.pictures]
        self.scales = np.concatenate([np.ones(len(self.vector)), *scales])

    @property
    def stored_bytes(self) -> int:
        """Of one observation in a buffer."""
        return 4 * self.float_width + (self.width - self.float_width)

    def scaling(self, moments: Tree | None) -> tuple[np.ndarray, np.ndarray]:
        """What is subtracted from each column of a row, and what it is then multiplied by."""
        offsets, factors = np.zeros(self.width), self.scales.copy()
        if moments is not None:
            offsets[: len(self.vector)] = moments["mean"]
            factors[: len(self.vector)] = 1 / np.sqrt(moments["var"] + VARIANCE_FLOOR)
        return offsets, factors

    def fold_into(
        self, weight: np.ndarray, bias: np.ndarray, moments: Tree | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """A first layer of (inputs, outputs), changed so that it takes raw observations."""
        offsets, factors = self.scaling(moments)
        weight = weight * factors[:, None]
        widened = np.zeros((self.raw_width, weight.shape[1]))
        np.add.at(widened, self.columns, weight)
        return widened, bias - (offsets[:, None] * weight).sum(axis=0)


def _picture(interface: Interface, frames: list[Feature]) -> Picture:
    first = frames[0]
    fits_bytes = first.kind != "integer" or (first.low >= 0 and first.high <= 255)
    is_bounded = first.kind == "pixels" or np.isfinite([first.low, first.high]).all()
    is_shaped = 2 <= len(first.shape) <= 4 and np.prod(first.shape) == first.size
    if not (fits_bytes and is_bounded and is_shaped):
        raise InputError(
            f"The task's picture {first.name} needs a shape of 2 to 4 axes that matches its size, "
            "and finite bounds, within 0 to 255 for integers. Mend it, or give agent.encoder=flat."
        )
    _, height, width, trailing = picture_layout(first.shape)
    columns = interface.columns([frame.name for frame in frames])
    by_frame = columns.reshape(-1, height, width, trailing)
    return Picture(first, by_frame.transpose(1, 2, 0, 3).reshape(height, width, -1))
