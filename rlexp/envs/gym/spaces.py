"""Translates a Gymnasium task's spaces to a row of features and a plain kind of action."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import reduce
from operator import getitem
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from rlexp.core.actions import ActionAdapter
from rlexp.core.errors import InputError
from rlexp.core.pictures import MAX_GRID_SIDE, picture_layout
from rlexp.core.task import MASK, Feature, Interface

MAX_NAMED_ENTRIES = 64  # in an array; a larger one is a single feature
_MIN_PICTURE_SIDE = 5  # a narrower array is a table of numbers
_MAX_TILE_CODE = 31  # bytes that never exceed this are tile codes, as in MiniGrid


class SpaceAdapter:
    """Observations are flattened as by `gymnasium.spaces.flatten`, without any text in them.

    Values are never rescaled here. A picture's feature keeps its shape, for the agent's encoder.
    With `masks`, the mask of the plain actions follows the observation.
    """

    def __init__(
        self, task_id: str, observations: spaces.Space, actions: spaces.Space,
        example: Callable[[], Any] | None = None, *, masks: bool = False,
    ) -> None:  # fmt: skip
        """`example` gives an observation, to tell pixels from tile codes where the space cannot."""
        self.task_id, self.masks = task_id, masks
        self.actions = ActionAdapter(actions, f"env.id={task_id}")
        if isinstance(observations, spaces.Dict):
            parts = [(k, v) for k, v in observations.items() if not (masks and k == MASK)]
            observations = spaces.Dict([(k, v) for k, v in parts if _is_numeric(v)])
        self.observations = observations
        is_bare = isinstance(observations, spaces.Discrete)  # which `flatten` checks
        self._one_hot_parts = [] if is_bare else list(_one_hot_parts(observations))
        features = tuple(self._features("obs", observations, is_top=True))
        if not features:
            raise InputError(f"env.id={task_id} observes no numbers. Add a wrapper that does.")
        self.width = sum(feature.size for feature in features)
        if masks:
            features += (self._mask_feature(),)
        self.interface = Interface(features, self.actions.plain, observations, self.actions)
        if any(map(_may_be_pixels, features)):
            self._mark_pixels(self.flatten(example()) if example else np.zeros(0))

    def flatten(self, observation: Any) -> np.ndarray:
        space = self.observations
        if isinstance(space, spaces.Box):
            flat = np.asarray(observation).ravel()
        elif isinstance(space, spaces.Discrete) and not 0 <= observation - space.start < space.n:
            raise self._outside(observation, space)
        else:
            flat = np.asarray(spaces.flatten(space, observation))
        if flat.size != self.width:
            raise InputError(
                f"env.id={self.task_id} gave {flat.size} numbers, but its observation space has "
                f"{self.width}. Make the two agree."
            )
        return flat

    def frame(self, env: gymnasium.Env, observation: Any, info: Any, has_ended: bool) -> np.ndarray:
        """The row that the agent gets."""
        if self._one_hot_parts and not has_ended:  # a clock often runs out of range at the very end
            self._check_one_hot_parts(observation)
        flat = self.flatten(observation)
        if not self.masks:
            return flat
        mask = find_mask(env, observation, info)
        allowed = None if mask is None else self.actions.joint_mask(mask)
        if allowed is None or not allowed.any():
            if not has_ended:
                problem = "gave no action mask" if mask is None else "masked every action"
                raise InputError(
                    f"env.id={self.task_id} {problem} in the middle of an episode. Allow at least "
                    "one action at each step, or give env.action_masks=false."
                )
            allowed = np.ones(self.actions.choices.prod(), bool)
        return np.concatenate([flat, allowed])

    def _check_one_hot_parts(self, observation: Any) -> None:
        """A value out of range would silently set another value's entry."""
        for keys, space, ranges in self._one_hot_parts:
            value = reduce(getitem, keys, observation)
            numbers = np.asarray(value).ravel().tolist()
            if not all(low <= x < end for x, (low, end) in zip(numbers, ranges, strict=False)):
                raise self._outside(value, space)

    def _outside(self, value: Any, space: spaces.Space) -> InputError:
        return InputError(
            f"env.id={self.task_id} gave the observation {value}, which is outside its space "
            f"{space}. Make the two agree."
        )

    def _mask_feature(self) -> Feature:
        if not isinstance(self.actions.plain, spaces.Discrete):
            raise InputError(
                f"env.id={self.task_id} has action masks, which need discrete actions with at most "
                f"4,096 combinations, not {self.actions.space}. Give env.action_masks=false."
            )
        return Feature(MASK, 0, 1, int(self.actions.plain.n), "mask")

    def _mark_pixels(self, example: np.ndarray) -> None:
        """The example's values tell brightness from tile codes. If it is blank, the size does."""
        features, start = [], 0
        for feature in self.interface.features:
            peak, start = example[start : start + feature.size].max(initial=0), start + feature.size
            if _may_be_pixels(feature):
                is_large = max(picture_layout(feature.shape)[1:3]) > MAX_GRID_SIDE
                if peak > _MAX_TILE_CODE or (peak == 0 and is_large):
                    feature = feature._replace(kind="pixels")
            features.append(feature)
        self.interface = replace(self.interface, features=tuple(features))

    def _features(self, name: str, space: Any, *, is_top: bool = False) -> Iterator[Feature]:
        if isinstance(space, spaces.Dict):
            for key, part in space.items():
                yield from self._features(key if is_top else f"{name}_{key}", part)
        elif isinstance(space, spaces.Tuple):
            for k, part in enumerate(space):
                yield from self._features(f"{name}_{k}", part)
        elif isinstance(space, spaces.Discrete):
            yield Feature(name, 0, 1, int(space.n), "one_hot")
        elif isinstance(space, spaces.MultiDiscrete):
            for k, count in enumerate(space.nvec.ravel()):
                yield Feature(f"{name}_{k}", 0, 1, int(count), "one_hot")
        elif isinstance(space, spaces.Box | spaces.MultiBinary):
            flat: Any = spaces.flatten_space(space)
            kind: Any = "real" if flat.dtype.kind == "f" else "integer"
            lows, highs = flat.low.astype(float).tolist(), flat.high.astype(float).tolist()
            if len(lows) > MAX_NAMED_ENTRIES:
                array = Feature(name, min(lows), max(highs), len(lows), kind)
                yield _as_picture(array, space.shape)
            else:
                for k in range(len(lows)):
                    yield Feature(f"{name}_{k}", lows[k], highs[k], 1, kind)
        else:
            raise InputError(
                f"env.id={self.task_id} observes {space}, which is no fixed set of numbers. "
                "Add a wrapper that turns it into a Box."
            )


def find_mask(env: gymnasium.Env, observation: Any, info: Mapping[str, Any]) -> Any:
    """The task's mask of allowed actions, from wherever it gives one, or None."""
    if isinstance(observation, Mapping) and MASK in observation:
        return observation[MASK]
    if env.has_wrapper_attr("action_masks"):
        masks = env.get_wrapper_attr("action_masks")
        return masks() if callable(masks) else masks
    return info.get(MASK, info.get("action_masks"))


def _one_hot_parts(space: Any, *keys: Any) -> Iterator[tuple[tuple, spaces.Space, list]]:
    """The keys that lead to each, its space, and the start and end of each entry's range."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, part in space.items() if isinstance(space, spaces.Dict) else enumerate(space):
            yield from _one_hot_parts(part, *keys, key)
    elif isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        starts = np.ravel(space.start).astype(int)
        counts = np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec).astype(int)
        yield keys, space, np.column_stack([starts, starts + counts]).tolist()


def _as_picture(array: Feature, shape: tuple[int, ...]) -> Feature:
    """`array` with its shape if it is a picture or a grid of codes, and otherwise unchanged."""
    if not 2 <= len(shape) <= 4:
        return array
    _, *sides, _ = picture_layout(shape)
    if array.kind == "integer":
        fits = array.low >= 0 and array.high <= 255
    elif len(shape) == 2:  # more often a table, such as a window of prices
        fits = array.low == 0 and array.high in (1, 255)
    else:
        fits = array.low >= -255 and array.high <= 255
    is_picture = fits and min(sides) >= _MIN_PICTURE_SIDE
    return array._replace(shape=tuple(map(int, shape))) if is_picture else array


def _may_be_pixels(feature: Feature) -> bool:
    return bool(feature.shape) and feature.kind == "integer" and feature.high == 255


def _is_numeric(space: spaces.Space) -> bool:
    return space.dtype is None or space.dtype.kind != "U"
