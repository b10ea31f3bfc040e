"""A batch of ordinary Gymnasium environments, shared among cores if they are slow."""

import time
from contextlib import closing
from statistics import median
from typing import Any, Self

import numpy as np

from rlexp.core.batched import BatchedEnv
from rlexp.core.errors import InputError
from rlexp.core.task import Columns, Setup
from rlexp.envs.gym.env_group import EnvGroup, RemoteEnvGroup
from rlexp.envs.gym.probe import random_play
from rlexp.envs.gym.seeding import Seeded
from rlexp.envs.gym.settings import GymSettings

_MIN_WORK_PER_PROCESS_S = 3e-4  # per step; with less, the round trip cancels the gain
_TYPICAL_UPDATE_S = 5e-3
_SUMMARIES = ("sum", "last", "max", "count")  # of a number from `info`, over an episode


class GymEnv(BatchedEnv):
    """Each episode is seeded by itself, so no result depends on the number of processes."""

    steps_in_python = True
    shown_slot = 0  # by a scene
    task: GymSettings

    def __init__(self, task: GymSettings, setup: Setup) -> None:
        if task.exists_once and setup.num_envs > 1:
            raise InputError(f"env.copies=1 allows one environment, not {setup.num_envs}.")
        super().__init__(task, setup)
        keys = [(key, 0.0) for key in task.reward_terms[1:]] + [(key, np.nan) for key in task.info]
        local, remote = self._group_counts()
        shares = [range(first, self.num_envs, local + remote) for first in range(local + remote)]
        remotes = [RemoteEnvGroup(task.make_one, task.adapter, own, keys) for own in shares[local:]]
        own = [EnvGroup(task.make_one, task.adapter, slots, keys) for slots in shares[:local]]
        self.groups: list[Any] = [*own, *remotes]
        self._pending: list[tuple[Any, np.ndarray]] | None = None
        self._has_no_limit, self._has_curves = not task.step_limit, bool(task.curves)
        self.own_returns, self.own_steps = np.zeros((2, self.num_envs))
        self.info_summaries = np.zeros((len(_SUMMARIES), self.num_envs, len(task.info)))
        self.metric_tally = np.zeros((2, 1 + len(task.info)))  # sums and counts, for the curves

    @property
    def render_fps(self) -> float:
        return self.groups[0].envs[0].metadata.get("render_fps") or super().render_fps

    def slot_view(self, slot: int) -> Self:
        view = super().slot_view(slot)
        view.groups, view.shown_slot = self.groups, slot
        return view

    def start_step(self, actions: np.ndarray) -> None:
        self._pending = self._send("advance", self.live.nonzero()[0], actions)

    def _begin(self, slots: np.ndarray) -> None:
        for group, share in self._send("begin", slots, self.streams):
            self.frame[share] = group.receive()
        if self.task.info:
            self.info_summaries[:, slots] = np.reshape([0, np.nan, np.nan, 0], (-1, 1, 1))

    def _advance(self, actions: np.ndarray) -> None:
        slots, terms, ended = self.live.nonzero()[0], len(self.weights), []
        self.terminated[slots] = self.truncated[slots] = False
        asked, self._pending = self._pending or self._send("advance", slots, actions), None
        for group, share in asked:
            self.frame[share], numbers, ends = group.receive()
            self.terms[share] = numbers[:, :terms]
            if self.task.info:
                self._summarise(share, numbers[:, terms:])
            for i, ending in ends.items():
                self.terminated[i], self.truncated[i], self.success[i] = ending[:3]
                self.own_returns[i], self.own_steps[i] = ending[3:]
            ended += ends
        if ended and self._has_curves:
            values = np.array([self.own_returns, *self._info_metrics().values()])[:, ended]
            self.metric_tally += np.nansum(values, axis=1), (~np.isnan(values)).sum(axis=1)

    def episode_metrics(self) -> Columns:
        metrics = {"own_return": self.own_returns.copy()} | self._info_metrics()
        if self._has_no_limit:
            is_at_limit = self.own_steps >= self.task.give_up_steps
            metrics["cut"] = (is_at_limit & ~self.terminated).astype(int)
        return metrics

    def pop_episode_stats(self) -> dict[str, float]:
        tallies = zip(["own_return", *self.task.info], *self.metric_tally.tolist(), strict=True)
        self.metric_tally[:] = 0
        own = {f"train/{name}": total / count for name, total, count in tallies if count}
        return super().pop_episode_stats() | own

    def load_state(self, state: dict[str, Any]) -> None:
        """A Gymnasium task's inner state cannot be saved, so its episodes start afresh."""
        super().load_state(state)
        self.reset()

    def close_extras(self, **_: Any) -> None:
        for group in self.groups:
            group.close()

    def _group_counts(self) -> tuple[int, int]:
        """How many groups step in this process, and how many in processes of their own."""
        if min(self.setup.cores, self.num_envs) == 1:
            return 1, 0
        work_s = self.num_envs * _step_time_s(self.task)
        worthwhile = min(int(work_s / _MIN_WORK_PER_PROCESS_S), self.num_envs)
        spare_cores = self.setup.cores - 1
        if self.setup.has_busy_learner and worthwhile and work_s < 2 * _TYPICAL_UPDATE_S:
            return 0, min(spare_cores, 1 + int(work_s / _TYPICAL_UPDATE_S), worthwhile)
        return 1, max(0, min(spare_cores, worthwhile - 1))

    def _send(
        self, method: str, slots: np.ndarray, values: np.ndarray
    ) -> list[tuple[Any, np.ndarray]]:
        """Sets each group to work on its share of `slots`, and returns the groups that have one."""
        count = len(self.groups)
        shares = [slots[slots % count == k] for k in range(count)] if count > 1 else [slots]
        asked = [pair for pair in zip(self.groups, shares, strict=True) if len(pair[1])]
        for group, share in asked:
            group.send(method, share, values[share])
        return asked

    def _summarise(self, slots: np.ndarray, values: np.ndarray) -> None:
        """NaN stands for a key that this step's `info` lacks."""
        total, last, peak, count = self.info_summaries[:, slots]
        is_given = ~np.isnan(values)
        total, last = total + np.where(is_given, values, 0), np.where(is_given, values, last)
        self.info_summaries[:, slots] = total, last, np.fmax(peak, values), count + is_given

    def _info_metrics(self) -> Columns:
        named = dict(zip(_SUMMARIES, self.info_summaries, strict=True))
        named["mean"] = named["sum"] / np.where(named["count"] > 0, named["count"], np.nan)
        return {key: named[how][:, k].copy() for k, (key, how) in enumerate(self.task.info.items())}


def _step_time_s(task: GymSettings) -> float:
    """The median time of a few steps, in an environment that is then discarded."""
    began, times_s = time.perf_counter(), list[float]()
    with closing(task.make_one()) as env:
        # The first steps of `Seeded` are slower than the rest.
        for move in random_play(env.env if isinstance(env, Seeded) else env, task.adapter):
            times_s += [move.seconds] * bool(move.steps)
            if len(times_s) == 20 or (times_s and time.perf_counter() - began > 0.3):
                break
    return median(times_s)
