"""A batch of ordinary Gymnasium environments, stepped in turn."""

from typing import Any

import numpy as np

from rlexp.core.batched import BatchedEnv
from rlexp.core.errors import InputError
from rlexp.core.task import Columns, Setup
from rlexp.envs.gym.task import Gym


class GymEnv(BatchedEnv):
    """An episode succeeds if `info["is_success"]` says so, or else if its own return reaches the
    task's registered threshold."""

    def __init__(self, task: Gym, setup: Setup) -> None:
        super().__init__(task, setup)
        self.translation = task.translation
        self.envs = [task.make_one() for _ in range(setup.num_envs)]
        spec = self.envs[0].unwrapped.spec
        threshold = spec.reward_threshold if spec else None
        self._threshold = np.inf if threshold is None else threshold

    def _begin(self, slots: np.ndarray) -> None:
        for i in slots.tolist():
            # Some tasks pass their seed to libraries that take only 32 bits.
            observation, _ = self.envs[i].reset(seed=int(self.streams[i]) >> 32)
            flat = self.translation.flatten(observation)
            if flat.shape != self.frame[i].shape:
                raise InputError(
                    f"env.id={self.translation.task_id} gave {flat.size} numbers, but its "
                    f"observation space has {self.frame[i].size}. Make the two agree."
                )
            self.frame[i] = flat

    def _advance(self, actions: np.ndarray) -> None:
        native, flatten = self.translation.native(actions), self.translation.flatten
        self.terminated[self.live] = self.truncated[self.live] = False
        for i in self.live.nonzero()[0].tolist():
            observation, reward, terminated, truncated, info = self.envs[i].step(native[i])
            self.frame[i] = flatten(observation)
            self.terms[i] = reward
            if terminated or truncated:
                self.terminated[i], self.truncated[i] = terminated, truncated
                self.success[i] = info.get("is_success", self._own_return(i) >= self._threshold)

    def episode_metrics(self) -> Columns:
        return {"own_return": np.array([self._own_return(i) for i in range(self.num_envs)])}

    def _own_return(self, slot: int) -> float:
        return self.envs[slot].get_wrapper_attr("own_return")

    def load_state(self, state: dict[str, Any]) -> None:
        """A foreign task's insides cannot be saved, so its episodes start afresh."""
        super().load_state(state)
        self.reset()

    def close_extras(self, **_: Any) -> None:
        for env in self.envs:
            env.close()
