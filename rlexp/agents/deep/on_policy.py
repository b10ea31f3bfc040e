"""The loop of PPO: collect a rollout, estimate its advantages, and update from it."""

from functools import cached_property

import numpy as np
from gymnasium.spaces import Box
from torch import Tensor

from rlexp.agents.deep.learner import NeuralLearner
from rlexp.agents.deep.optimiser import Optimiser
from rlexp.agents.deep.rollout_buffer import Rollout
from rlexp.agents.neural_agents import OnPolicyAgent
from rlexp.core.agent import Tree
from rlexp.core.batched import LENGTH
from rlexp.core.task import Policy


class OnPolicyLearner(NeuralLearner):
    agent: OnPolicyAgent
    rollout: Rollout

    def _set_up(self) -> None:
        self._size_rollout()
        self.memory = np.zeros((self.env.num_envs, self.model.state_size), np.float32)
        self._sample = self._maybe_trace(self._sample_actions)

    @cached_property
    def _teacher(self) -> Policy:
        return self.env.baseline(str(self.agent.teacher))

    def _collect_and_update(self, vector_steps_left: int) -> None:
        if vector_steps_left < self.rollout.shape[0]:
            self.rollout = self._new_rollout(vector_steps_left)
        rollout = self.collect()
        self.agent.update(self.model, rollout, self.optimiser)
        self.optimiser.updates += 1
        if (variance := rollout.returns.var()) > 0:
            self.model.log(explained_variance=float(1 - rollout.advantages.var() / variance))

    def collect(self) -> Rollout:
        rollout, space, normaliser = self.rollout, self.env.interface.actions, self.normaliser
        truncated_slots, final_rows, final_states = [], [], []
        is_taught = self.agent.teacher and self._progress < self.agent.teacher_share
        for t in range(rollout.shape[0]):
            rollout.store_obs(t, self.rows, self.stored)
            rollout.starts[t], rollout.states[t] = self._starts(), self.memory
            actions, rollout.log_probs[t], rollout.values[t], self.memory = self.act(
                self.rows, self.memory, rollout.starts[t]
            )
            rollout.actions[t] = actions
            if is_taught:
                rollout.teacher_actions[t] = self._teacher(self.env.obs)
            if isinstance(space, Box):
                actions = actions.clip(space.low, space.high)
            step = self._step_envs(actions)
            factor, limit = normaliser.reward_range()
            rollout.rewards[t] = np.minimum(np.maximum(step.rewards * factor, -limit), limit)
            if len(step.truncated_slots):
                truncated_slots.append(t * len(actions) + step.truncated_slots)
                final_rows.append(normaliser.all_rows(step.final_obs))
                final_states.append(self.memory[step.truncated_slots])

        if truncated_slots:  # a time limit ends the episode, but its last state keeps its value
            values = self._values(np.concatenate(final_rows), np.concatenate(final_states))
            rollout.rewards.flat[np.concatenate(truncated_slots)] += self.agent.gamma * values
        last_values, agent = self._values(self.rows, self.memory), self.agent
        rollout.estimate_advantages(last_values, self._starts(), agent.gamma, agent.gae_lambda)
        return rollout

    def act(self, *rows_state_starts: np.ndarray) -> list[np.ndarray]:
        """Sampled actions, their log-probabilities, the values, and the memory's next state."""
        outputs = self._sample(*map(self._tensor, rows_state_starts))
        return [tensor.cpu().numpy().copy() for tensor in outputs.values()]

    def go_on(self, optimiser_state: Tree, earlier_steps: int) -> None:
        super().go_on(optimiser_state, earlier_steps)
        self._size_rollout()

    def state(self) -> Tree:
        return super().state() | {"memory": self.memory}

    def load_state(self, state: Tree) -> None:
        super().load_state(state)
        self.memory = state["memory"].copy()
        self._size_rollout()

    def _size_rollout(self) -> None:
        steps = self.agent.steps_per_rollout(self.earlier_steps + self.total_steps)
        self.rollout = self._new_rollout(max(2, round(steps / self.env.num_envs)))

    def _sample_actions(self, obs: Tensor, state: Tensor, starts: Tensor) -> dict[str, Tensor]:
        policy, values, state = self.model.eval()(obs, state, starts)
        actions = policy.sample()
        log_probs = policy.log_prob(actions)
        return {"actions": actions, "log_probs": log_probs, "values": values, "state": state}

    def _values(self, rows: np.ndarray, state: np.ndarray) -> np.ndarray:
        inputs = map(self._tensor, (rows, state, np.zeros(len(rows), np.float32)))
        return self.model.eval()(*inputs)[1].cpu().numpy()

    def _starts(self) -> np.ndarray:
        return self.env.totals[:, LENGTH] == 0

    def _new_rollout(self, steps: int) -> Rollout:
        return Rollout(
            (steps, self.env.num_envs), self.env.interface.actions.shape or (),
            self.model.state_size, self.agent.memory_steps, self.normaliser, self.device,
        )  # fmt: skip

    def _trial_update(self, optimiser: Optimiser) -> None:
        """Uses a rollout that just fills one minibatch."""
        count, rng = self.env.num_envs, self.generators.rng
        steps = max(-(-self.agent.batch_size // count), self.rollout.sequence_steps)
        rollout = self._new_rollout(min(steps, self.rollout.shape[0]))
        for t in range(rollout.shape[0]):
            rollout.store_obs(t, self.rows, self.stored)
        sampled = self.act(self.rows, self.memory, rollout.starts[0])
        rollout.actions[:], rollout.log_probs[:], rollout.values[:], _ = sampled
        rollout.advantages[:], rollout.returns[:] = rng.normal(size=(2, *rollout.shape))
        self.agent.update(self.model, rollout, optimiser)
