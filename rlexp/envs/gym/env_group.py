"""The Gymnasium environments that one process steps, one after another."""

from collections.abc import Callable, Iterable
from typing import Any

import gymnasium
import numpy as np

from rlexp.core.errors import InputError
from rlexp.envs.gym.spaces import SpaceAdapter

MakeEnv = Callable[..., gymnasium.Env]
# For each slot whose episode ended: terminated, truncated, success, and its own return.
EpisodeEnds = dict[int, tuple[bool, bool, bool, float]]


class EnvGroup:
    """An episode succeeds if `info["is_success"]` says so, or else if its own return reaches the
    task's registered threshold."""

    def __init__(self, make_one: MakeEnv, adapter: SpaceAdapter, slots: Iterable[int]) -> None:
        self.adapter = adapter
        self.envs = {slot: make_one() for slot in slots}
        self._width = adapter.interface.width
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
    ) -> tuple[np.ndarray, np.ndarray, EpisodeEnds]:
        native = self.adapter.native(actions)
        frames, rewards = np.empty((len(slots), self._width), np.float32), np.empty((len(slots), 1))
        ends: EpisodeEnds = {}
        for k, slot in enumerate(slots.tolist()):
            observation, rewards[k], terminated, truncated, info = self.envs[slot].step(native[k])
            frames[k] = self._flat(observation)
            if terminated or truncated:
                own_return = self.envs[slot].get_wrapper_attr("own_return")
                success = info.get("is_success", own_return >= self._threshold)
                ends[slot] = (bool(terminated), bool(truncated), bool(success), own_return)
        return frames, rewards, ends

    def close(self) -> None:
        for env in self.envs.values():
            env.close()

    def _flat(self, observation: Any) -> np.ndarray:
        flat = self.adapter.flatten(observation)
        if flat.size != self._width:
            raise InputError(
                f"env.id={self.adapter.task_id} gave {flat.size} numbers, but its "
                f"observation space has {self._width}. Make the two agree."
            )
        return flat
