"""What SAC and DQN share: the warm-up, and a replay buffer that checkpoints keep."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from stable_baselines3.common.buffers import ReplayBuffer

from rlexp.agents.neural import ReplayAgent
from rlexp.agents.sb3.learner import Lean, Sb3Learner
from rlexp.core.agent import Tree

_COLUMNS = ("observations", "actions", "rewards", "dones", "timeouts")


class LeanReplay(Lean):
    """Also warms up on random actions, each held for a while."""

    random_steps: int
    held_actions: np.ndarray | None = None

    def hold(self, fresh: np.ndarray) -> np.ndarray:
        if self.held_actions is not None:
            kept = np.random.random(len(fresh)) > 1 / self.settings.warm_up_hold
            fresh[kept] = self.held_actions[kept]
        self.held_actions = fresh
        return fresh


class ReplayLearner(Sb3Learner):
    """SAC and DQN."""

    model_class: ClassVar[Callable[..., Any]]

    def _build(self, **common: Any) -> Any:
        settings: ReplayAgent = self.settings
        return type(self).model_class(
            buffer_size=min(settings.buffer_size, self.total_steps + settings.num_envs),
            train_freq=settings.train_freq,
            n_steps=settings.n_steps,
            tau=settings.tau,
            **common,
        )

    def _collect_and_train(self, vector_steps_left: int) -> None:
        model, settings = self.model, self.settings
        steps = model.train_freq._replace(frequency=min(settings.train_freq, vector_steps_left))
        model.collect_rollouts(model.env, self.callback, steps, model.replay_buffer)
        if self.env.steps > settings.learning_starts:
            model.train(settings.gradient_steps, settings.batch_size)

    def load_weights(self, weights: Tree) -> None:
        super().load_weights(weights)
        self.model.random_steps = 0  # a trained agent fills the buffer better than chance does

    def state(self) -> Tree:
        buffer = self.model.replay_buffer
        return super().state() | {
            "buffer": {name: getattr(buffer, name)[: buffer.size()] for name in _COLUMNS},
            "buffer_place": {"pos": buffer.pos, "full": buffer.full},
            # Any other next observation is the following row's, which halves a checkpoint.
            "last_observations": buffer.next_observations[_chain_ends(buffer)],
            "warm_up": {k: getattr(self.model, k) for k in ("random_steps", "held_actions")},
        }

    def load_state(self, state: Tree) -> None:
        super().load_state(state)
        buffer = self.model.replay_buffer
        vars(self.model).update(state["warm_up"])
        vars(buffer).update(state["buffer_place"])
        size, newest = buffer.size(), buffer.pos - 1
        for name in _COLUMNS:
            getattr(buffer, name)[:size] = state["buffer"].pop(name)
        buffer.next_observations[: size - 1] = buffer.observations[1:size]
        buffer.next_observations[size - 1] = buffer.observations[0]
        buffer.next_observations[_chain_ends(buffer)] = state["last_observations"]

        # A foreign task has started fresh episodes, so its old ones count as cut short.
        jumped = (buffer.next_observations[newest] != self.adapter.reset()).any(axis=1)
        cut_short = jumped & (buffer.dones[newest] == 0)
        buffer.dones[newest, cut_short] = buffer.timeouts[newest, cut_short] = 1


def _chain_ends(buffer: ReplayBuffer) -> tuple[np.ndarray, ...]:
    """The transitions that no stored one follows."""
    is_end = buffer.dones[: buffer.size()] > 0
    is_end[buffer.pos - 1] = True
    return is_end.nonzero()
