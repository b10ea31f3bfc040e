"""Some of a batch's Gymnasium environments, stepped in turn."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from rlexp.core.errors import InputError
from rlexp.envs.gym.task import Gym

# What an episode came to, by its slot: terminated, truncated, success, and its own return.
Endings = dict[int, tuple[bool, bool, bool, float]]


class Herd:
    """An episode succeeds if `info["is_success"]` says so, or else if its own return reaches the
    task's registered threshold."""

    def __init__(self, task: Gym, slots: Iterable[int]) -> None:
        self.translation = task.translation
        self.envs = {slot: task.make_one() for slot in slots}
        self._width = self.translation.interface.width
        spec = next(iter(self.envs.values())).unwrapped.spec
        threshold = spec.reward_threshold if spec else None
        self._threshold = np.inf if threshold is None else threshold

    def begin(self, slots: np.ndarray, streams: np.ndarray) -> np.ndarray:
        frames = np.empty((len(slots), self._width), np.float32)
        for k, (slot, stream) in enumerate(zip(slots.tolist(), streams.tolist(), strict=True)):
            # Some tasks pass their seed to libraries that take only 32 bits.
            frames[k] = self._flat(self.envs[slot].reset(seed=stream >> 32)[0])
        return frames

    def advance(
        self, slots: np.ndarray, actions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, Endings]:
        native = self.translation.native(actions)
        frames, rewards = np.empty((len(slots), self._width), np.float32), np.empty((len(slots), 1))
        endings: Endings = {}
        for k, slot in enumerate(slots.tolist()):
            observation, rewards[k], terminated, truncated, info = self.envs[slot].step(native[k])
            frames[k] = self._flat(observation)
            if terminated or truncated:
                own_return = self.envs[slot].get_wrapper_attr("own_return")
                success = info.get("is_success", own_return >= self._threshold)
                endings[slot] = (bool(terminated), bool(truncated), bool(success), own_return)
        return frames, rewards, endings

    def close(self) -> None:
        for env in self.envs.values():
            env.close()

    def _flat(self, observation: Any) -> np.ndarray:
        flat = self.translation.flatten(observation)
        if flat.size != self._width:
            raise InputError(
                f"env.id={self.translation.task_id} gave {flat.size} numbers, but its "
                f"observation space has {self._width}. Make the two agree."
            )
        return flat
