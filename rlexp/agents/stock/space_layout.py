"""Turns rows of features into the observations that Stable-Baselines3 expects."""

import re

import numpy as np
from gymnasium import spaces

from rlexp.agents.input_layout import Part, Picture, has_tile_codes, unstacked_name
from rlexp.core.task import MASK, Feature, Interface

Observations = np.ndarray | dict[str, np.ndarray]


class SpaceLayout:
    """One vector, one picture, or a dictionary of parts.

    Pictures are channels-first, with stacked frames as further channels. Tile codes are flat, or
    with `grids` shaped like a picture.
    """

    def __init__(
        self,
        interface: Interface,
        *,
        as_dict: bool = False,
        grids: bool = False,
        masks: bool = False,
    ) -> None:
        groups: dict[str, list[Feature]] = {}
        for feature in interface.features:
            groups.setdefault(_part_name(feature), []).append(feature)
        self.mask_columns: list[int] = []  # empty unless the algorithm takes masks from the task
        if masks and MASK in groups:
            present = [f.name for f in groups.pop(MASK) if "_lag" not in f.name]
            self.mask_columns = interface.columns(present).tolist()
        self.pictures = [
            name
            for name, group in groups.items()
            if group[0].shape and (grids or not has_tile_codes(group[0]))
        ]
        if not self.pictures and not as_dict:
            groups = {"obs": [f for f in interface.features if _part_name(f) in groups]}
        self.parts = {
            name: (_picture if name in self.pictures else _vector)(interface, group)
            for name, group in groups.items()
        }
        self.is_dict = as_dict or len(self.parts) > 1
        by_name: dict[str, spaces.Space] = {name: part.space for name, part in self.parts.items()}
        self.space = spaces.Dict(by_name) if self.is_dict else next(iter(by_name.values()))

    def observations(self, rows: np.ndarray) -> Observations:
        taken = {
            name: rows.take(part.columns, axis=1).astype(part.space.dtype, copy=False)
            for name, part in self.parts.items()
        }
        return taken if self.is_dict else next(iter(taken.values()))


def _part_name(feature: Feature) -> str:
    """The key of the dictionary that a feature came from: `goal` for `goal_1_lag2`."""
    name = unstacked_name(feature)
    return name if feature.size > 1 else re.sub(r"_\d+$", "", name)


def _vector(interface: Interface, features: list[Feature]) -> Part:
    return Part.vector(interface, interface.columns([feature.name for feature in features]))


def _picture(interface: Interface, frames: list[Feature]) -> Part:
    picture = Picture.of(interface, frames)
    # Stable-Baselines3 divides bytes that run from 0 to 255 by 255, so tile codes must be floats.
    return picture.channels_first(as_bytes=picture.fits_bytes and not picture.codes)
