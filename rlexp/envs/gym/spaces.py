"""Translates a Gymnasium task's spaces to a row of features and a plain kind of action."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces

from rlexp.core.errors import InputError
from rlexp.core.pictures import MAX_GRID_SIDE, picture_layout
from rlexp.core.task import Feature, Interface

_MAX_NAMED_ENTRIES = 64  # in an array; a larger one is a single feature
_MAX_JOINT_ACTIONS = 4096
_MIN_PICTURE_SIDE = 5  # a narrower array is a table of numbers
_MAX_TILE_CODE = 31  # bytes that never exceed this are tile codes, as in MiniGrid


class SpaceAdapter:
    """Observations are flattened as by `gymnasium.spaces.flatten`, without any text in them.

    Values are never rescaled here. A picture's feature keeps its shape, for the agent's encoder.
    """

    def __init__(
        self, task_id: str, observations: spaces.Space, actions: spaces.Space,
        example: Callable[[], Any] | None = None,
    ) -> None:  # fmt: skip
        """`example` gives an observation, to tell pixels from tile codes where the space cannot."""
        self.task_id, self.actions = task_id, actions
        if isinstance(observations, spaces.Dict):
            observations = spaces.Dict([(k, v) for k, v in observations.items() if _is_numeric(v)])
        self.observations = observations
        features = tuple(self._features("obs", observations, is_top=True))
        if not features:
            raise InputError(f"env.id={task_id} observes no numbers. Add a wrapper that does.")
        self.interface = Interface(features, self._plain_actions(actions), observations)
        if any(map(_may_be_pixels, features)):
            self._mark_pixels(self.flatten(example()) if example else np.zeros(0))

    def flatten(self, observation: Any) -> np.ndarray:
        if isinstance(self.observations, spaces.Box):
            return np.asarray(observation).ravel()
        return np.asarray(spaces.flatten(self.observations, observation))

    def native(self, actions: np.ndarray) -> Any:
        """A batch of the agent's actions, as the task takes them."""
        space: Any = self.actions
        if isinstance(space, spaces.Box):
            return actions.reshape(-1, *space.shape).astype(space.dtype)
        if isinstance(space, spaces.Discrete):
            return (actions + space.start).tolist()
        digits = np.stack(np.unravel_index(actions, _choices(space)), axis=1)
        return (digits.reshape(-1, *space.shape) + getattr(space, "start", 0)).astype(space.dtype)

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
            if len(lows) > _MAX_NAMED_ENTRIES:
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

    def _plain_actions(self, space: spaces.Space) -> spaces.Box | spaces.Discrete:
        if isinstance(space, spaces.Box):
            low, high = (bound.ravel().astype(np.float32) for bound in (space.low, space.high))
            return spaces.Box(low, high)
        if isinstance(space, spaces.Discrete):
            return spaces.Discrete(space.n)
        if isinstance(space, spaces.MultiDiscrete | spaces.MultiBinary):
            count = np.prod(_choices(space), dtype=float)
            if count <= _MAX_JOINT_ACTIONS:
                return spaces.Discrete(int(count))
        raise InputError(
            f"env.id={self.task_id} has the actions {space}. Add a wrapper that turns them into "
            f"a Box, or into at most {_MAX_JOINT_ACTIONS:,} discrete choices."
        )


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


def _choices(space: Any) -> tuple[int, ...]:
    return tuple(np.broadcast_to(getattr(space, "nvec", 2), space.shape).ravel().tolist())
