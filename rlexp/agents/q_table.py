"""The Q table: its compiled update over a batch of transitions, and its greedy policy."""

import numpy as np

from rlexp.agents.q_settings import Axis, QSettings
from rlexp.core.agent import Learner, Tree
from rlexp.core.batched import BatchedEnv
from rlexp.core.errors import InputError, NotFiniteError
from rlexp.core.jit import inner
from rlexp.core.streams import draw_chance, draw_index, stream_key
from rlexp.core.task import Interface

# Fields of one size leave no padding, whose stray bytes would make equal checkpoints differ.
AXIS = np.dtype({"names": Axis._fields, "formats": ["i8", "i8", "f8", "f8", "i8"]})
NO_MASKS = np.zeros((0, 0), bool)  # for the kernels, where every action is allowed


class TableLearner(Learner):
    def __init__(self, settings: QSettings, env: BatchedEnv, seed: int, total_steps: int) -> None:
        self.settings, self.env, self.total_steps = settings, env, total_steps
        self.axes = np.array(settings.axes(env.interface), AXIS)
        self.q = np.full(settings.shape(env.interface), settings.initial_value, np.float32)
        self.visited = np.zeros(len(self.q), bool)
        self.stream = np.array([stream_key("learner", seed)], np.uint64)
        self.episodes = 0
        self.earlier_steps = 0  # of the run that it goes on from, which schedules count
        self.states, self.actions = states_of(env.obs, self.axes), np.zeros(env.num_envs, np.int64)

    def epsilon(self) -> float:
        steps, total = self.earlier_steps + self.env.steps, self.earlier_steps + self.total_steps
        return self.settings.epsilon.at(steps, self.episodes, total)

    def lr(self) -> float:
        steps, total = self.earlier_steps + self.env.steps, self.earlier_steps + self.total_steps
        done = min(1.0, steps / total)
        return self.settings.lr * (1 + done * (self.settings.lr_final_share - 1))

    def advance(self) -> None:
        lr, masks = self.lr(), self._masks(self.env.obs)
        epsilon_greedy(self.q, self.states, masks, self.epsilon(), self.stream, self.actions)
        obs, rewards, terminated, truncated, info = self.env.step(self.actions)
        final_states = next_states = states_of(obs, self.axes)
        masks = self._masks(obs)
        if np.count_nonzero(truncated):  # `obs` already shows the next episode
            final_states = next_states.copy()
            final_states[truncated] = states_of(info["final_obs"][truncated], self.axes)
            if len(masks):
                masks[truncated] = self._masks(info["final_obs"][truncated])
        update(
            self.q, self.visited, self.states, self.actions, rewards, terminated, final_states,
            masks, lr, self.settings.gamma,
        )  # fmt: skip
        self.states = next_states
        self.episodes += int(np.count_nonzero(info["_final_obs"]))

    def statistics(self) -> dict[str, float]:
        visited = int(np.count_nonzero(self.visited))
        return {"epsilon": self.epsilon(), "lr": self.lr(), "states_visited": visited}

    def weights(self) -> Tree:
        """Only the visited rows, since most rows of a large table are never visited."""
        states = np.flatnonzero(self.visited)
        values = self.q.take(states, axis=0)
        if not np.isfinite(values).all():
            raise NotFiniteError(
                f"The table of agent={self.settings.name} overflowed by step {self.env.steps:,}. "
                "Lower the reward weights."
            )
        return {"axes": self.axes, "states": states, "values": values}

    def load_weights(self, weights: Tree) -> None:
        if weights["axes"].tolist() != self.axes.tolist():
            raise InputError(
                "init_from has a table over other states than this run's, as from a maze of "
                "another size. Use the same features and ranges."
            )
        self.q[weights["states"]] = weights["values"]
        self.visited[weights["states"]] = True

    def optimiser_state(self) -> Tree:
        return {"episodes": self.episodes}

    def go_on(self, optimiser_state: Tree, earlier_steps: int) -> None:
        self.earlier_steps = earlier_steps
        self.episodes = optimiser_state.get("episodes", 0) if earlier_steps else 0

    def state(self) -> Tree:
        return {"stream": self.stream, "episodes": self.episodes, "earlier": self.earlier_steps}

    def load_state(self, state: Tree) -> None:
        self.stream[:], self.episodes = state["stream"], state["episodes"]
        self.earlier_steps = state.get("earlier", 0)
        self.states = states_of(self.env.obs, self.axes)

    def _masks(self, obs: np.ndarray) -> np.ndarray:
        masks = self.env.interface.masks(obs)
        return NO_MASKS if masks is None else masks


class TablePolicy:
    """Ties, unvisited states among them, are broken at random once, and then stay fixed."""

    def __init__(self, weights: Tree, interface: Interface) -> None:
        self.axes, self.width = weights["axes"].astype(AXIS), interface.width
        self.interface = interface
        self.visited, self.values = weights["states"], weights["values"]
        states, actions = self.axes["size"].prod(), self.values.shape[1]
        self.actions = np.random.default_rng(0).integers(actions, size=states, dtype=np.int32)
        greedy = np.zeros(len(self.visited), np.int64)
        rows, stream = np.arange(len(greedy)), np.zeros(1, np.uint64)
        epsilon_greedy(self.values, rows, NO_MASKS, 0.0, stream, greedy)
        self.actions[self.visited] = greedy

    def __call__(self, obs: np.ndarray) -> np.ndarray:
        states, masks = self._states(obs), self.interface.masks(obs)
        actions = self.actions[states].astype(np.int64)
        if masks is None:
            return actions
        values = np.zeros(masks.shape)
        is_visited = np.isin(states, self.visited)
        values[is_visited] = self.values[np.searchsorted(self.visited, states[is_visited])]
        is_allowed = masks[np.arange(len(actions)), actions]
        return np.where(is_allowed, actions, np.where(masks, values, -np.inf).argmax(axis=1))

    def state_values(self, obs: np.ndarray) -> np.ndarray:
        """max Q(s, ·), and NaN for a state in which training never acted."""
        values = np.full(len(self.actions), np.nan, np.float32)
        values[self.visited] = self.values.max(axis=1)
        return values[self._states(obs)]

    def _states(self, obs: np.ndarray) -> np.ndarray:
        if obs.shape[1:] != (self.width,):
            raise ValueError(f"Observations need shape (n, {self.width}), not {obs.shape}.")
        return states_of(np.ascontiguousarray(obs, np.float32), self.axes)


def states_of(obs: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """The table's row for each observation."""
    states = np.zeros(len(obs), np.int64)
    _discretise(obs, axes, states)
    return states


@inner
def _discretise(obs: np.ndarray, axes: np.ndarray, states: np.ndarray) -> None:
    for axis in axes:
        column, size, low, scale = axis["column"], axis["size"], axis["low"], axis["bins_per_unit"]
        if axis["one_hot"]:
            for i in range(len(states)):
                states[i] *= size
                for k in range(size):
                    if obs[i, column + k] > 0.5:
                        states[i] += k
                        break
        else:
            for i in range(len(states)):
                place = (obs[i, column] - low) * scale
                states[i] = states[i] * size + int(min(place if place > 0 else 0.0, size - 1.0))


@inner
def update(
    q: np.ndarray, visited: np.ndarray, states: np.ndarray, actions: np.ndarray,
    rewards: np.ndarray, terminated: np.ndarray, next_states: np.ndarray, next_masks: np.ndarray,
    lr: float, gamma: float,
) -> None:  # fmt: skip
    """Q(s, a) += α (r + γ max Q(s′, ·) − Q(s, a)), for one transition after another."""
    for i in range(len(states)):
        # A time limit cuts the episode short, but the next state keeps its value.
        next_value = 0.0 if terminated[i] else _best_value(q, next_states[i], next_masks, i)
        state, action = states[i], actions[i]
        q[state, action] += lr * (rewards[i] + gamma * next_value - q[state, action])
        visited[state] = True


@inner
def epsilon_greedy(
    q: np.ndarray, states: np.ndarray, masks: np.ndarray, epsilon: float, stream: np.ndarray,
    actions: np.ndarray,
) -> None:  # fmt: skip
    """Each state explores independently, and ties are broken uniformly at random."""
    count = q.shape[1]
    for i in range(len(states)):
        state, best = states[i], _best_value(q, states[i], masks, i)
        action, ties = 0, 0
        for k in range(count):
            is_best = q[state, k] == best and _is_allowed(masks, i, k)
            ties += is_best
            action = k if is_best else action
        explores = draw_chance(stream, 0, epsilon)
        while explores or ties > 1:
            action = draw_index(stream, 0, count)
            if _is_allowed(masks, i, action) and (explores or q[state, action] == best):
                break
        actions[i] = action


@inner
def _best_value(q: np.ndarray, state: int, masks: np.ndarray, i: int) -> float:
    best = np.float32(-np.inf)
    for k in range(q.shape[1]):
        best = q[state, k] if q[state, k] > best and _is_allowed(masks, i, k) else best
    return best  # type: ignore[return-value]


@inner
def _is_allowed(masks: np.ndarray, i: int, action: int) -> bool:
    return len(masks) == 0 or masks[i, action]
