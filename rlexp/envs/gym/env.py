"""A batch of ordinary Gymnasium environments, shared among cores if they are slow."""

import time
from collections.abc import Iterator
from contextlib import closing
from statistics import median
from typing import Any

import numpy as np

from rlexp.core.batched import BatchedEnv
from rlexp.core.task import Columns, Setup, Task
from rlexp.envs.gym.env_group import EnvGroup, MakeEnv, RemoteEnvGroup
from rlexp.envs.gym.spaces import SpaceAdapter

_MIN_WORK_PER_PROCESS_S = 4e-4  # per step; with less, the round trip cancels the gain


class GymEnv(BatchedEnv):
    """Each episode is seeded by itself, so no result depends on the number of processes."""

    def __init__(self, task: Task, setup: Setup, make_one: MakeEnv, adapter: SpaceAdapter) -> None:
        super().__init__(task, setup)
        processes = min(setup.cores, self.num_envs)
        if processes > 1:
            worthwhile = int(self.num_envs * _step_time_s(make_one) / _MIN_WORK_PER_PROCESS_S)
            processes = max(1, min(processes, worthwhile))
        own, *others = (range(first, self.num_envs, processes) for first in range(processes))
        self.remotes = [RemoteEnvGroup(make_one, adapter, slots) for slots in others]
        self.group = EnvGroup(make_one, adapter, own)
        self.own_returns = np.zeros(self.num_envs)

    def _begin(self, slots: np.ndarray) -> None:
        for share, frames in self._ask("begin", slots, self.streams):
            self.frame[share] = frames

    def _advance(self, actions: np.ndarray) -> None:
        slots = self.live.nonzero()[0]
        self.terminated[slots] = self.truncated[slots] = False
        for share, (frames, rewards, ends) in self._ask("advance", slots, actions):
            self.frame[share], self.terms[share] = frames, rewards
            for i, ending in ends.items():
                self.terminated[i], self.truncated[i], self.success[i], self.own_returns[i] = ending

    def _ask(
        self, method: str, slots: np.ndarray, values: np.ndarray
    ) -> Iterator[tuple[np.ndarray, Any]]:
        """Yields each group's share of `slots`, and its result. The groups work in parallel."""
        count = len(self.remotes) + 1
        own, *others = [slots[slots % count == k] for k in range(count)] if count > 1 else [slots]
        asked = [pair for pair in zip(self.remotes, others, strict=True) if len(pair[1])]
        for remote, share in asked:
            remote.send(method, share, values[share])
        if len(own):
            yield own, getattr(self.group, method)(own, values[own])
        for remote, share in asked:
            yield share, remote.receive()

    def episode_metrics(self) -> Columns:
        return {"own_return": self.own_returns.copy()}

    def load_state(self, state: dict[str, Any]) -> None:
        """A Gymnasium task's inner state cannot be saved, so its episodes start afresh."""
        super().load_state(state)
        self.reset()

    def close_extras(self, **_: Any) -> None:
        self.group.close()
        for remote in self.remotes:
            remote.close()


def _step_time_s(make_one: MakeEnv) -> float:
    """The median time of a few steps, in an environment that is then discarded."""
    times_s: list[float] = []
    with closing(make_one()) as env:
        env.reset(seed=0)
        ended = False
        while len(times_s) < 20 and sum(times_s) < 0.1 and not ended:
            action, began = env.action_space.sample(), time.perf_counter()
            ended = any(env.step(action)[2:4])
            times_s.append(time.perf_counter() - began)
    return median(times_s)
