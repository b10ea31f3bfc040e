"""How a task's observations become the rows that a network reads."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from gymnasium.spaces import Box

from rlexp.core.agent import Tree
from rlexp.core.errors import InputError
from rlexp.core.pictures import MAX_GRID_SIDE, picture_layout
from rlexp.core.task import Feature, Interface

VARIANCE_FLOOR = 1e-6
MAX_ONE_HOT_CODES = 16  # with more, a tile code is encoded in binary


class Part(NamedTuple):
    """One part of an observation, as a Stable-Baselines3 features extractor sees it."""

    columns: np.ndarray  # of the observation, in the part's own shape
    space: Box

    @classmethod
    def vector(cls, interface: Interface, columns: np.ndarray) -> Part:
        bounds = interface.observations
        return cls(columns, Box(bounds.low[columns], bounds.high[columns]))


class Picture(NamedTuple):
    """A picture or a grid, with its stacked frames as further channels."""

    feature: Feature  # the latest frame's
    columns: np.ndarray  # of the observation, in the shape (height, width, channels)

    @classmethod
    def of(cls, interface: Interface, frames: list[Feature]) -> Picture:
        _, height, width, trailing = picture_layout(frames[0].shape)
        columns = interface.columns([frame.name for frame in frames])
        by_frame = columns.reshape(-1, height, width, trailing)
        return cls(frames[0], by_frame.transpose(1, 2, 0, 3).reshape(height, width, -1))

    @property
    def fits_bytes(self) -> bool:
        return self.feature.kind != "real"

    @property
    def is_large(self) -> bool:
        """Whether it is a camera's picture, rather than a grid in which every cell matters."""
        return max(self.columns.shape[:2]) > MAX_GRID_SIDE

    @property
    def codes(self) -> int:
        """How many tile codes it has, or 0 if its values are amounts or flags."""
        return int(self.feature.high) + 1 if has_tile_codes(self.feature) else 0

    @property
    def channels_per_code(self) -> int:
        codes = self.codes
        return max(codes, 1) if codes <= MAX_ONE_HOT_CODES else (codes - 1).bit_length()

    @property
    def scale(self) -> float:
        """The factor that brings brightness to at most 1. Tile codes stay as they are."""
        if self.feature.kind == "pixels":
            return 1 / 255
        return 1.0 if self.fits_bytes else 1 / max(-self.feature.low, self.feature.high, 1.0)

    def channels_first(self, *, as_bytes: bool) -> Part:
        feature, columns = self.feature, self.columns.transpose(2, 0, 1)
        low, high = (0, 255) if feature.kind == "pixels" else (feature.low, feature.high)
        return Part(columns, Box(low, high, columns.shape, np.uint8 if as_bytes else np.float32))


class InputLayout:
    """A row holds the plain numbers, then pictures of real numbers, then pictures of bytes.

    Any action mask comes last. Networks do not see it as an input.
    """

    def __init__(self, interface: Interface, names: Sequence[str] | None, *, flat: bool) -> None:
        chosen = interface.features if names is None else [*map(interface.feature, names)]
        chosen = [feature for feature in chosen if feature.kind != "mask"]
        frames: dict[str, list[Feature]] = {}
        for feature in chosen:
            if feature.shape and not flat:
                frames.setdefault(unstacked_name(feature), []).append(_checked(feature))
        pictures = [Picture.of(interface, stack) for stack in frames.values()]
        self.pictures = sorted(pictures, key=lambda picture: picture.fits_bytes)

        plain = [feature.name for feature in chosen if flat or not feature.shape]
        if len(chosen) == len(interface.features) and names is None and not pictures:
            self.vector = interface.columns()
        else:
            self.vector = interface.columns(plain) if plain else np.zeros(0, int)
        mask = interface.columns()[interface.mask_columns or slice(0)]
        parts = [self.vector, *(picture.columns.ravel() for picture in self.pictures), mask]
        self.columns, self.mask_size = np.concatenate(parts), len(mask)
        self.width, self.raw_width = len(self.columns), interface.width
        byte_width = len(mask) + sum(p.columns.size for p in pictures if p.fits_bytes)
        self.float_width = self.width - byte_width
        self.stored_bytes = 4 * self.float_width + (self.width - self.float_width)  # in a buffer
        scales = [np.full(picture.columns.size, picture.scale) for picture in self.pictures]
        self.scales = np.concatenate([np.ones(len(self.vector)), *scales, np.ones(len(mask))])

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
        """Fold selection and scaling into a first layer, whose weight is (inputs, outputs)."""
        offsets, factors = self.scaling(moments)
        weight = np.pad(weight, [(0, self.mask_size), (0, 0)]) * factors[:, None]
        widened = np.zeros((self.raw_width, weight.shape[1]))
        np.add.at(widened, self.columns, weight)
        return widened, bias - (offsets[:, None] * weight).sum(axis=0)


def has_tile_codes(feature: Feature) -> bool:
    return feature.kind == "integer" and feature.high > 1


def unstacked_name(feature: Feature) -> str:
    """`picture` for `picture_lag2`, which is an earlier frame of it."""
    return re.sub(r"_lag\d+$", "", feature.name)


def _checked(picture: Feature) -> Feature:
    in_range = picture.kind != "integer" or (picture.low >= 0 and picture.high <= 255)
    is_bounded = picture.kind == "pixels" or np.isfinite([picture.low, picture.high]).all()
    is_shaped = 2 <= len(picture.shape) <= 4 and np.prod(picture.shape) == picture.size
    if not (in_range and is_bounded and is_shaped):
        raise InputError(
            f"The task's picture {picture.name} needs 2 to 4 axes that match its size, and finite "
            "bounds, within 0 to 255 for integers. Correct it, or give agent.encoder=flat."
        )
    return picture
