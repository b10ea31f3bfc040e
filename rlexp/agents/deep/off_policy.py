"""The loop of DQN and SAC: act, fill the replay buffer, and update from samples of it."""

import threading
from collections.abc import Callable
from functools import partial

import numpy as np
from gymnasium.spaces import Box, Discrete
from torch import Tensor

from rlexp.agents.deep.learner import NeuralLearner
from rlexp.agents.deep.optimiser import Optimiser, on_device
from rlexp.agents.deep.replay_buffer import ReplayBuffer, Transitions
from rlexp.agents.deep.second_thread import second_thread
from rlexp.agents.neural_agents import OffPolicyAgent
from rlexp.agents.user_code import is_built_in
from rlexp.core.actions import random_actions
from rlexp.core.agent import Tree
from rlexp.core.streams import stream_key

_ACTIONS = "chosen actions"  # among the logged values, whose names have no spaces
_EXCERPT_BYTES = 2**21  # of the replay buffer, in the best checkpoint
_REFILL_SHARE = 0.1  # of a run that goes on from another


class OffPolicyLearner(NeuralLearner):
    agent: OffPolicyAgent

    def _set_up(self) -> None:
        agent, actions = self.agent, self.env.interface.actions
        self.space = actions if isinstance(actions, Discrete) else Box(-1, 1, actions.shape)
        if isinstance(actions, Box):  # tiled, since NumPy broadcasts short rows slowly
            self._bounds = [np.tile(x, (self.env.num_envs, 1)) for x in (actions.low, actions.high)]
        extra = 3 * _EXCERPT_BYTES // (2 * self.inputs.stored_bytes + 24)  # for `add_excerpt`
        self.buffer = ReplayBuffer(
            size=min(agent.buffer_size, 2 * self.total_steps + extra),  # a time limit takes a row
            first_obs=self.stored,
            action_shape=actions.shape or (),
            n_steps=agent.n_steps,
            normaliser=self.normaliser,
            key=stream_key("replay", self.key),
        )
        self.random_steps = self.first_update_step = agent.warm_up_steps(self.total_steps)
        self.held_actions: np.ndarray | None = None
        # A task in Python would hold the interpreter's lock, and may use the global generators.
        self._updates_on_spare_core = (
            self.threads > 1 and self.is_traced and not self.has_user_code
            and is_built_in(type(self.env)) and not self.env.steps_in_python
            and agent.train_freq == agent.gradient_steps == 1
        )  # fmt: skip
        self.threads = 1  # for `_maybe_trace`: the spare core is the update's, or the task's
        self._explore = self._maybe_trace(self._exploring_actions)

    def _collect_and_update(self, vector_steps_left: int) -> None:
        """The networks update between choosing the last actions and storing their step.

        So a spare core can do one while this does the other, and no result depends on the cores.
        """
        if self._updates_on_spare_core and self.env.steps > self.first_update_step:
            self._update_beside_step()
            return
        env, steps_before = self.env, self.env.steps
        vector_steps = min(self.agent.train_freq, vector_steps_left)
        for steps_left in reversed(range(vector_steps)):
            actions = self.choose_actions()
            in_task_units = self._in_task_units(actions)
            if not steps_left:
                env.start_step(in_task_units)
                for _ in range(self._updates_due(steps_before, vector_steps)):
                    self._update(self.buffer.sample(self.agent.batch_size))
            self.buffer.add(actions, self._step_envs(in_task_units))

    def _update_beside_step(self) -> None:
        batch, has_acted = self.buffer.sample(self.agent.batch_size), threading.Event()
        explore = self._explore.start(self._tensor(self.rows))  # type: ignore[attr-defined]
        self.optimiser.before_step = has_acted.wait
        with second_thread(partial(self._update, batch)):
            try:
                actions = self.choose_actions(explore)
            finally:
                has_acted.set()
            self.buffer.add(actions, self._step_envs(self._in_task_units(actions)))
            self.buffer.sample_ahead(self.agent.batch_size)

    def _updates_due(self, steps_before: int, vector_steps: int) -> int:
        if self.env.steps <= self.first_update_step:
            return 0
        if self.agent.gradient_steps is not None:
            return self.agent.gradient_steps
        interval = self.agent.update_interval(self.earlier_steps + self.total_steps)
        steps_after = steps_before + vector_steps * self.env.num_envs
        return int(steps_after // interval - steps_before // interval)

    def _update(self, batch: Transitions) -> None:
        self.agent.update(self.model, on_device(batch, self.device), self.optimiser)
        self.optimiser.updates += 1

    def choose_actions(self, explore: Callable[[], dict[str, Tensor]] | None = None) -> np.ndarray:
        """Random during the warm-up, then the agent's. Each slot explores independently."""
        count, rng = self.env.num_envs, self.generators.rng
        masks = self.env.interface.masks(self.env.obs)
        if self.env.steps < self.random_steps:
            actions = random_actions(self.space, count, rng, masks)
            if self.held_actions is not None and masks is None:
                kept = rng.random(count) > 1 / self.agent.held_steps(actions[0].size)
                actions[kept] = self.held_actions[kept]
            self.held_actions = actions
            return actions
        outputs = explore() if explore else self._explore(self._tensor(self.rows))
        actions = outputs.pop(_ACTIONS).cpu().numpy()
        self.model.logged.update(outputs)
        if epsilon := self._epsilon():
            draws = rng.random(count) / epsilon  # below 1 for a chosen slot, and uniform there
            if masks is not None:
                return np.where(draws < 1, random_actions(self.space, count, rng, masks), actions)
            if isinstance(self.space, Discrete):
                return np.where(draws < 1, draws * self.space.n, actions).astype(np.int64)
            actions[draws < 1] = random_actions(self.space, int((draws < 1).sum()), rng)
        return actions

    def statistics(self) -> dict[str, float]:
        epsilon = self._epsilon()
        return super().statistics() | ({} if epsilon is None else {"epsilon": epsilon})

    def load_weights(self, weights: Tree) -> None:
        super().load_weights(weights)
        self.random_steps = 0  # a trained agent fills the buffer better than chance does

    def optimiser_state(self) -> Tree:
        return super().optimiser_state() | {"excerpt": self.buffer.excerpt(_EXCERPT_BYTES)}

    def go_on(self, optimiser_state: Tree, earlier_steps: int) -> None:
        """The buffer starts with an excerpt of the old one, and is refilled before any update.

        On a good policy's steps alone, the critics would forget what the bad actions cost.
        """
        super().go_on(optimiser_state, earlier_steps)
        if earlier_steps and "excerpt" in optimiser_state:
            self.buffer.add_excerpt(optimiser_state["excerpt"], self.stored)
        refill = min(earlier_steps, self.agent.buffer_size, int(_REFILL_SHARE * self.total_steps))
        self.first_update_step = max(self.first_update_step, refill)
        self.lr_ramp = (self.first_update_step, self.first_update_step + self.lr_ramp[1])

    def state(self) -> Tree:
        warm_up = [self.random_steps, self.held_actions, self.first_update_step]
        return super().state() | {"buffer": self.buffer.state(), "warm_up": warm_up}

    def load_state(self, state: Tree) -> None:
        super().load_state(state)
        self.random_steps, self.held_actions, *later = state["warm_up"]
        self.first_update_step = later[0] if later else self.first_update_step
        self.buffer.load_state(state["buffer"], self.stored)

    def _epsilon(self) -> float | None:
        steps, total = self.earlier_steps + self.env.steps, self.earlier_steps + self.total_steps
        epsilon = self.agent.exploration_rate(steps, self.episodes, total)
        return 1.0 if epsilon is not None and self.env.steps < self.random_steps else epsilon

    def _exploring_actions(self, obs: Tensor) -> dict[str, Tensor]:
        with self.model.separate_log() as logged:
            return {_ACTIONS: self.agent.explore(self.model.eval(), obs)} | logged

    def _in_task_units(self, actions: np.ndarray) -> np.ndarray:
        if isinstance(self.space, Discrete):
            return actions
        low, high = self._bounds
        actions = low + (actions + 1) / 2 * (high - low)
        return np.minimum(np.maximum(actions, low), high)  # rounding may overshoot

    def _trial_update(self, optimiser: Optimiser) -> None:
        size, rng = self.agent.batch_size, self.generators.rng
        obs, next_obs = self.rows[rng.integers(len(self.rows), size=(2, size))]
        rewards, discounts = rng.random((2, size), np.float32)
        parts = (obs, random_actions(self.space, size, rng), rewards, next_obs, discounts)
        self._explore(self._tensor(self.rows))
        self.agent.update(self.model, Transitions(*map(self._tensor, parts)), optimiser)
        optimiser.updates += 1
