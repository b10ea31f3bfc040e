"""The base of every task's environment: a batch of episodes whose state lies in arrays."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from typing_extensions import Self

from rlexp.core.errors import InputError, NotFiniteError
from rlexp.core.jit import inner
from rlexp.core.streams import draw_bits, stream_key
from rlexp.core.task import Columns, Policy, Setup, Task

# Columns of `totals` and `tally`; each weighted reward term follows them.
RETURN, LENGTH, FIRST_TERM = 0, 1, 2
_FPS_WITHOUT_A_CLOCK = 10.0
Seeds = int | Sequence[int | None] | None


class BatchedEnv(VectorEnv, ABC):
    """A task fills in `_begin` and `_advance`; rewards, resets and seeding happen here.

    An episode that ends restarts in the same step, and `info["final_obs"]` holds its last
    observation. With `autoreset` off it stays as it ended, which is how suites are scored.
    Every array attribute is part of a checkpoint, so keep constant tables in a tuple.
    """

    metadata = {"autoreset_mode": AutoresetMode.SAME_STEP}  # noqa: RUF012
    action_names: ClassVar[tuple[str, ...]] = ()  # for steps.csv
    steps_in_python: ClassVar[bool] = False  # and not in a kernel, which a thread could run beside
    step_s: float = 1.0  # the time that one step stands for, where the task has a clock

    def __init__(self, task: Task, setup: Setup) -> None:
        count = self.num_envs = setup.num_envs
        self.task, self.setup, self.interface = task, setup, task.interface()
        self.autoreset = True
        self.before_reset: Callable[[], object] | None = None  # called as episodes end in `step`
        self.steps = 0  # taken by all episodes together
        self.single_observation_space = self.interface.observations
        self.single_action_space = self.interface.actions
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(self.single_action_space, count)
        discrete = isinstance(self.single_action_space, Discrete)
        self._action_count = int(getattr(self.single_action_space, "n", 0))
        self._action_dtype = np.int64 if discrete else np.float32

        # Written by the task.
        self.frame = np.zeros((count, self.interface.width // task.frame_stack), np.float32)
        self.terms = np.zeros((count, len(task.reward_terms)))  # before weighting
        self.terminated = np.zeros(count, bool)
        self.truncated = np.zeros(count, bool)
        self.success = np.zeros(count, bool)
        self.is_retry = np.zeros(count, bool)  # a part of an episode, which the curves leave out
        # Read by the task.
        self.live = np.zeros(count, bool)
        self.streams = np.zeros(count, np.uint64)  # each episode's own
        self.cases = np.full(count, -1)  # an index into the suite's cases, or -1 to draw one

        self.weights = np.array([float(setup.reward.get(term, 0)) for term in task.reward_terms])
        self.totals = np.zeros((count, FIRST_TERM + len(self.weights)))  # of present episodes
        self._tally = np.zeros(self.totals.shape[1] + 2)  # of ended ones; then successes, count
        self._episode_keys = np.zeros(count, np.uint64)  # a stream of keys for each slot
        self._ended = np.zeros(count, np.int64)
        self.obs = self.frame
        if task.frame_stack > 1:
            self.obs = np.zeros((count, self.interface.width), np.float32)
        self._final_obs = np.zeros_like(self.obs)
        self._seeded = False

    @abstractmethod
    def _begin(self, slots: np.ndarray) -> None:
        """Start an episode in each of `slots` from its stream and case; write `frame`."""

    @abstractmethod
    def _advance(self, actions: np.ndarray) -> None:
        """Step the `live` slots; write `frame`, `terms`, `terminated`, `truncated`, `success`."""

    def start_step(self, actions: np.ndarray) -> None:
        """Let other processes begin the step that the next call of `step` will ask for."""

    def episode_metrics(self) -> Columns:
        """Its own columns of episodes.csv, once every episode has ended. Text is `object`."""
        return {}

    def snapshot(self) -> Columns:
        """The task's own columns of steps.csv."""
        owners = self.interface.column_owners()[: self.frame.shape[1]]
        return {f.name: self.frame[:, owners == f.name][:, 0]
                for f in self.interface.features if f.size == 1 and f.name in owners}  # fmt: skip

    @property
    def render_fps(self) -> float:
        """Steps a second at natural speed."""
        return _FPS_WITHOUT_A_CLOCK if self.step_s == 1.0 else 1 / self.step_s

    def slot_view(self, slot: int) -> Self:
        """For a scene, which draws slot 0: a batch whose arrays show only `slot` of this one's."""
        view = object.__new__(type(self))
        for name, value in vars(self).items():
            is_per_slot = isinstance(value, np.ndarray | list) and len(value) == self.num_envs
            vars(view)[name] = value[slot : slot + 1] if is_per_slot and slot else value
        view.closed = True  # it owns nothing
        return view

    def baseline(self, name: str) -> Policy:
        """The scripted policy that the task declares under `name`."""
        raise NotImplementedError(name)

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """`options` may fix each episode's `cases` and the `keys` of its random stream.

        As in Gymnasium, `seed` may list one for each slot, and `reset_mask` picks the slots.
        """
        options = options or {}
        slots = np.arange(self.num_envs)[options.get("reset_mask", slice(None))]
        self._seed_slots(slots, seed)
        _new_episodes(slots, self._episode_keys, self.streams, self.totals, self.live)
        self.streams[slots] = np.asarray(options.get("keys", self.streams))[slots]
        self.cases[slots] = np.broadcast_to(options.get("cases", -1), self.num_envs)[slots]
        self.terms[slots] = 0
        self._restart(slots)
        if not np.isfinite(self.obs).all():
            raise self._not_finite(int(np.isfinite(self.obs).all(axis=1).argmin()))
        return self.obs.copy(), {}

    def step(
        self, actions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        """The next step overwrites `info["final_obs"]`."""
        rewards, ended = self.play(actions)
        terminated, truncated = self.terminated.copy(), self.truncated.copy()
        info = {"final_obs": self._final_obs, "_final_obs": terminated | truncated}
        if self.autoreset and len(ended):
            if self.before_reset:
                self.before_reset()
            _new_episodes(ended, self._episode_keys, self.streams, self.totals, self.live)
            self._restart(ended)
        return self.obs.copy(), rewards, terminated, truncated, info

    def play(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A step with no reset and no copies: the rewards, and the slots that it ended."""
        actions = np.ascontiguousarray(actions, self._action_dtype)
        if actions.shape != self.action_space.shape:
            raise ValueError(f"Actions need shape {self.action_space.shape}, not {actions.shape}.")
        if self._action_dtype is np.float32 and not _all_finite(actions.reshape(-1)):
            raise NotFiniteError(
                f"The agent chose a NaN or infinite action in env={self.task.name} at step "
                f"{self.steps:,}. If it diverged, lower its learning rate or the reward weights."
            )
        if self._action_count and not _all_below(actions, self._action_count):
            raise ValueError(f"Actions run from 0 to {self._action_count - 1}, not {actions}.")
        if self.interface.mask_columns:
            self._check_allowed(actions)
        self._advance(actions)
        if self.obs is not self.frame:
            self.obs[self.live] = push_frame(self.obs, self.frame)[self.live]
        rewards = np.zeros(self.num_envs)
        stepped, ended, broken = _finish_step(
            self.obs, self.terms, self.weights, self.terminated, self.truncated, self.success,
            self.is_retry, self.live, rewards, self.totals, self._tally, self._ended,
            self._final_obs,
        )  # fmt: skip
        self.steps += stepped
        if broken >= 0:
            raise self._not_finite(broken)
        return rewards, self._ended[:ended]

    def pop_episode_stats(self) -> dict[str, float]:
        """Means over the episodes that ended since the last call."""
        *sums, episodes = self._tally.tolist()
        self._tally[:] = 0
        terms = [f"reward/{term}" for term in self.task.reward_terms]
        names = ["train/return", "train/length", *terms, "train/success"]
        return {n: total / episodes for n, total in zip(names, sums, strict=True) if episodes}

    def state(self) -> dict[str, Any]:
        arrays = {k: v for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        return {"steps": self.steps, "arrays": arrays}

    def load_state(self, state: dict[str, Any]) -> None:
        self.steps = state["steps"]
        for name, array in state["arrays"].items():
            getattr(self, name)[...] = array

    def _seed_slots(self, slots: np.ndarray, seed: Seeds) -> None:
        is_whole = isinstance(seed, int) and len(slots) == self.num_envs
        if not self._seeded and not is_whole:
            self._seed_slots(np.arange(self.num_envs), self.np_random_seed)
        self._seeded = True
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            self._episode_keys[slots] = [stream_key(int(seed), slot) for slot in slots.tolist()]
        elif seed is not None:
            if len(seed) != self.num_envs:
                raise ValueError(f"A list of seeds needs {self.num_envs} entries, not {len(seed)}.")
            for slot in (slot for slot in slots if seed[slot] is not None):
                self._episode_keys[slot] = stream_key(int(seed[slot]), 0)  # as in a batch of one

    def _check_allowed(self, actions: np.ndarray) -> None:
        masks: Any = self.interface.masks(self.obs)
        if (self.live & ~masks[np.arange(self.num_envs), actions]).any():
            raise InputError(
                f"The agent chose a masked action in env={self.task.name} at step {self.steps:,}. "
                "Choose among those that `interface.masks(obs)` allows."
            )

    def _restart(self, slots: np.ndarray) -> None:
        self._begin(slots)
        if self.obs is not self.frame:
            self.obs[slots] = np.tile(self.frame[slots], self.task.frame_stack)

    def _not_finite(self, slot: int) -> NotFiniteError:
        owners = self.interface.column_owners()
        fields = [f"observation {owners[column]} (entry {column})"
                  for column in np.flatnonzero(~np.isfinite(self.obs[slot]))]  # fmt: skip
        weighted = self.terms[slot] * self.weights
        fields += [f"reward {self.task.reward_terms[term]}"
                   for term in np.flatnonzero(~np.isfinite(weighted))]  # fmt: skip
        return NotFiniteError(
            f"env={self.task.name} gave a NaN or infinite {fields[0] if fields else 'reward'} at "
            f"step {self.steps:,}, in environment {slot}, "
            f"{self.totals[slot, LENGTH]:.0f} steps into its episode."
        )


def push_frame(stack: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """Stacked observations with `frame` in front and the oldest frame dropped."""
    return np.concatenate([frame, stack[..., : -frame.shape[-1]]], axis=-1)


@inner
def _all_finite(values: np.ndarray) -> bool:
    total = np.float32(0)
    for k in range(len(values)):
        total += values[k] * np.float32(0)  # NaN if any value is not finite
    return total == 0


@inner
def _all_below(actions: np.ndarray, count: int) -> bool:
    """Kernels index by action, and check no bounds."""
    outside = False
    for k in range(len(actions)):
        outside |= (actions[k] < 0) | (actions[k] >= count)
    return not outside


@inner
def _finish_step(
    obs: np.ndarray, terms: np.ndarray, weights: np.ndarray, terminated: np.ndarray,
    truncated: np.ndarray, success: np.ndarray, is_retry: np.ndarray, live: np.ndarray,
    rewards: np.ndarray, totals: np.ndarray, tally: np.ndarray, ended: np.ndarray,
    final_obs: np.ndarray,
) -> tuple[int, int, int]:  # fmt: skip
    """Sum the rewards and end episodes. Returns how many stepped and ended, and a slot with NaN."""
    stepped, ended_count, broken = 0, 0, -1
    for i in range(len(live)):
        if not live[i]:
            continue
        stepped += 1
        reward = 0.0
        for k in range(len(weights)):
            weighted = weights[k] * terms[i, k]
            totals[i, FIRST_TERM + k] += weighted
            reward += weighted
        rewards[i] = reward
        totals[i, RETURN] += reward
        totals[i, LENGTH] += 1
        if reward * 0.0 != 0.0:
            broken = i
        if terminated[i] or truncated[i]:
            live[i] = False
            ended[ended_count] = i
            ended_count += 1
            for k in range(obs.shape[1]):
                final_obs[i, k] = obs[i, k]
            if not is_retry[i]:
                for k in range(totals.shape[1]):
                    tally[k] += totals[i, k]
                tally[-2] += success[i]
                tally[-1] += 1
    if not _all_finite(obs.reshape(obs.size)):
        for i in range(len(live)):
            if not _all_finite(obs[i]):
                broken = i
    return stepped, ended_count, broken


@inner
def _new_episodes(
    slots: np.ndarray, keys: np.ndarray, streams: np.ndarray, totals: np.ndarray, live: np.ndarray
) -> None:
    for i in slots:
        streams[i] = draw_bits(keys, i)
        live[i] = True
        for k in range(totals.shape[1]):
            totals[i, k] = 0.0
