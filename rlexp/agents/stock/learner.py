"""Trains a stock model with one call of its own `learn`, which pauses before each rollout."""

import math
from contextlib import suppress
from copy import deepcopy
from numbers import Real
from typing import Any

import numpy as np
import torch
from greenlet import getcurrent, greenlet
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import KVWriter, Logger
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.utils import get_device, set_random_seed

from rlexp.agents.random_generators import Generators
from rlexp.agents.stock.adapter import Adapter
from rlexp.agents.stock.builder import (
    algorithm_class,
    build_model,
    layout_for,
    rescales,
    takes_masks,
)
from rlexp.agents.stock.checkpoints import capture, optimisers, read_weights, restore, write_weights
from rlexp.agents.stock.settings import StockSettings
from rlexp.core.agent import Learner, Tree
from rlexp.core.batched import BatchedEnv
from rlexp.core.errors import InputError, NotFiniteError

# rlexp measures these itself.
_NOT_CURVES = ("time/", "rollout/ep_rew_mean", "rollout/ep_len_mean")


class _Pause(BaseCallback):
    """Hands control back to the learner, at points where the model holds all of its state."""

    _has_rollouts = False

    def _on_training_start(self) -> None:
        getcurrent().parent.switch()

    def _on_rollout_start(self) -> None:
        self._has_rollouts = True
        getcurrent().parent.switch()

    def _on_step(self) -> bool:
        if not self._has_rollouts:  # an algorithm with a loop of its own
            getcurrent().parent.switch()
        return True


class LatestValues(KVWriter):
    """Keeps what the logger would forget each time that it is dumped."""

    def __init__(self) -> None:
        self.values: dict[str, Any] = {}

    def write(self, key_values: dict[str, Any], key_excluded: Any, step: int = 0) -> None:
        self.values |= key_values

    def close(self) -> None:
        pass


class StockLearner(Learner):
    """`learn` runs in a greenlet, a coroutine that can pause deep inside ordinary calls.

    So schedules, noise and local variables behave exactly as in a plain `model.learn(total)`.
    """

    def __init__(
        self, agent: StockSettings, env: BatchedEnv, seed: int, total_steps: int, device: str
    ) -> None:
        self.agent, self.env, self.total_steps = agent, env, total_steps
        layout = layout_for(agent, env.interface)
        hides_masks = hasattr(env, "action_masks") and not layout.mask_columns
        if hides_masks and takes_masks(algorithm_class(agent)):
            raise InputError(
                f"env={env.task.name} has action_masks(), which evaluation cannot see. Give the "
                "task a feature named action_mask instead, of the kind mask, with a 1 for each "
                "allowed action."
            )
        if device == "auto" and not layout.pictures:
            device = "cpu"  # small networks are slower on a GPU
        seed %= 2**32  # all that NumPy's global generator takes
        self._generators = Generators(seed, get_device(device).type, can_pause=True)
        self._logged = LatestValues()
        with self._generators:
            set_random_seed(seed)  # in case a user's algorithm does not
            adapter = Adapter(
                env, layout, agent.reward_scale, rescales=rescales(agent, env.interface)
            )
            self.model = build_model(agent, adapter, seed, device)
        self.model.set_logger(Logger(None, [self._logged]))
        self._learning = greenlet(self.model.learn)
        self._gradient_steps = getattr(self.model, "gradient_steps", 0)
        self._earlier_steps = 0  # of the run that it goes on from, which schedules count

    def advance(self) -> None:
        steps_before = self.env.steps
        if self._earlier_steps and isinstance(self.model, OffPolicyAlgorithm):
            # No checkpoint keeps the replay buffer, so the agent fills a new one before it updates.
            refill = min(self._earlier_steps, self.model.buffer_size, self.total_steps // 10)
            self.model.gradient_steps = self._gradient_steps if steps_before >= refill else 0
        while self.env.steps == steps_before:
            if self._learning.dead:
                raise InputError(
                    f"{self.agent.algorithm}.learn returned after {self.env.steps:,} of "
                    f"{self.total_steps:,} steps. Its num_timesteps must count each step once."
                )
            self._run_to_next_pause()

    def _run_to_next_pause(self) -> None:
        try:
            with self._generators:
                if self._learning:
                    self._learning.switch()
                elif not self._learning.dead:
                    total = self._earlier_steps + self.total_steps
                    self._learning.switch(total_timesteps=total, callback=_Pause())
                    self.model.num_timesteps += self._earlier_steps  # `learn` has just zeroed it
        except ValueError, RuntimeError:
            self._check_finite()  # torch reports a NaN with a page of numbers
            raise

    def _check_finite(self) -> None:
        for name, weight in self.model.policy.named_parameters():
            if not torch.isfinite(weight).all():
                raise NotFiniteError(
                    f"agent={self.agent.name} diverged by step {self.env.steps:,}: {name} is NaN "
                    "or infinite. Lower agent.kwargs.learning_rate or the reward weights."
                )

    def weights(self) -> Tree:
        self._check_finite()
        return read_weights(self.model)

    def load_weights(self, weights: Tree) -> None:
        write_weights(self.model, weights)

    def optimiser_state(self) -> Tree:
        return {name: capture(optimiser) for name, optimiser in optimisers(self.model).items()}

    def go_on(self, optimiser_state: Tree, earlier_steps: int) -> None:
        for name, optimiser in optimisers(self.model).items():
            groups = deepcopy(optimiser.state_dict()["param_groups"])  # this run's own options
            with suppress(ValueError):  # a subclass may have added parameters
                restore(optimiser, optimiser_state.get(name))
            optimiser.load_state_dict(optimiser.state_dict() | {"param_groups": groups})
        self._earlier_steps = earlier_steps

    def state(self) -> Tree:
        return {
            "earlier_steps": self._earlier_steps,
            "model": capture(self.model),
            "generators": self._generators.state(),
            "episodes": self.env.streams,
        }

    def load_state(self, state: Tree) -> None:
        self._earlier_steps = state.get("earlier_steps", 0)
        if not self.env.steps:
            return
        # `learn` resets its counters before the first pause. The two stock loops then draw noise
        # before the second, where the state was saved.
        for _ in range(2 if isinstance(self.model, OnPolicyAlgorithm | OffPolicyAlgorithm) else 1):
            self._run_to_next_pause()
            restore(self.model, state["model"])
            self._generators.load_state(state["generators"])
        if not np.array_equal(state["episodes"], self.env.streams):
            self._show_new_episodes()

    def _show_new_episodes(self) -> None:
        """A task that cannot save its episodes has started new ones."""
        model: Any = self.model
        model._last_obs = model.env.reset()
        model._last_episode_starts = np.ones(self.env.num_envs, bool)
        if normaliser := model.get_vec_normalize_env():
            model._last_original_obs = normaliser.get_original_obs()

    def statistics(self) -> dict[str, float]:
        logged = self._logged.values | self.model.logger.name_to_value
        return {
            name.removeprefix("train/").removeprefix("rollout/"): float(value)
            for name, value in sorted(logged.items())
            if isinstance(value, Real) and math.isfinite(value) and not name.startswith(_NOT_CURVES)
        }
