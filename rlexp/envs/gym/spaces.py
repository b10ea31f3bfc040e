"""Translates a Gymnasium task's spaces to a row of features and a plain kind of action."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from rlexp.core.errors import InputError
from rlexp.core.task import Feature, Interface

_MOST_NAMED_ENTRIES = 64  # a larger array is a single feature
_MOST_JOINT_ACTIONS = 4096


class Translation:
    """Observations are flattened as by `gymnasium.spaces.flatten`, less any text in them.

    Values are never rescaled: a grid of tile codes is not taken for a picture.
    """

    def __init__(self, task_id: str, observations: spaces.Space, actions: spaces.Space) -> None:
        self.task_id, self.actions = task_id, actions
        if isinstance(observations, spaces.Dict):
            observations = spaces.Dict([(k, v) for k, v in observations.items() if _is_numeric(v)])
        self.observations = observations
        features = tuple(self._features("obs", observations, is_top=True))
        if not features:
            raise InputError(f"env.id={task_id} observes no numbers. Add a wrapper that does.")
        self.interface = Interface(features, self._plain_actions(actions))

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
            if len(lows) > _MOST_NAMED_ENTRIES:
                yield Feature(name, min(lows), max(highs), len(lows), kind)
            else:
                yield from (
                    Feature(f"{name}_{k}", lows[k], highs[k], 1, kind) for k in range(len(lows))
                )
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
            if count <= _MOST_JOINT_ACTIONS:
                return spaces.Discrete(int(count))
        raise InputError(
            f"env.id={self.task_id} has the actions {space}. Add a wrapper that turns them into "
            f"a Box, or into at most {_MOST_JOINT_ACTIONS:,} discrete choices."
        )


def _is_numeric(space: spaces.Space) -> bool:
    return space.dtype is None or space.dtype.kind != "U"


def _choices(space: Any) -> tuple[int, ...]:
    return tuple(np.broadcast_to(getattr(space, "nvec", 2), space.shape).ravel().tolist())
