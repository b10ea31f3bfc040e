"""What on-policy and off-policy training share: the model, the step, and checkpoints."""

import math
import random
from abc import abstractmethod
from functools import cache
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from rlexp.agents.architecture import network_size
from rlexp.agents.deep.model import Model
from rlexp.agents.deep.normaliser import Normaliser
from rlexp.agents.deep.optimiser import Optimiser
from rlexp.agents.deep.replay_buffer import Step
from rlexp.agents.deep.symmetry import Twins, make_symmetric
from rlexp.agents.deep.trace_compiler import TensorFunction
from rlexp.agents.deep.traced_function import TracedFunction, without_side_effects
from rlexp.agents.deep.trained_policy import is_unmodified, load_into, numpy_policy_arguments
from rlexp.agents.deep.trial_update import TRIAL_UPDATES, TrialOptimiser
from rlexp.agents.neural_agents import NeuralAgent
from rlexp.agents.random_generators import Generators
from rlexp.agents.user_code import describe_user_error, is_built_in
from rlexp.core.agent import Learner, Tree
from rlexp.core.batched import BatchedEnv
from rlexp.core.errors import InputError, NotFiniteError
from rlexp.core.streams import stream_key

# Multiplications in one network's forward pass over a batch. With fewer, the overhead of a GPU
# or of a second thread cancels the gain.
_MIN_GPU_MULTIPLIES = 50_000_000
_MIN_SECOND_CORE_MULTIPLIES = 2_000_000
_RAMP_SHARE = 0.2  # of a run that goes on from another


@cache  # finding the libraries takes a while
def _limit_blas_threads() -> None:
    threadpool_limits(1, user_api="blas")


class NeuralLearner(Learner):
    def __init__(
        self, agent: NeuralAgent, env: BatchedEnv, seed: int, total_steps: int, device: str
    ) -> None:
        torch.set_num_threads(1)  # results depend on the thread count; sweeps use the other cores
        _limit_blas_threads()
        # Once glibc has freed a block this large, it keeps smaller ones instead of returning them
        # to the system after each update, which would take an eighth of a CNN's time.
        np.empty(31 * 2**20, np.uint8)
        self.agent: Any = agent
        self.env, self.total_steps, self.key = env, total_steps, stream_key("learner", seed)
        self.inputs = agent.inputs(env.interface)
        multiplies = agent.batch_size * network_size(self.inputs, agent.hidden).multiplies
        if device == "auto":
            gains = multiplies >= _MIN_GPU_MULTIPLIES and torch.cuda.is_available()
            device = "cuda" if gains else "cpu"
        self.device, self.generators = device, Generators(self.key, device)
        has_spare_core = env.setup.cores > 1 and device == "cpu"
        self.threads = 2 if has_spare_core and multiplies >= _MIN_SECOND_CORE_MULTIPLIES else 1
        self.normaliser = Normaliser(
            self.inputs, env.num_envs, agent.gamma,
            observations=agent.normalise_observations, rewards=agent.normalise_rewards,
            return_std=agent.reward_scale, max_normalised=agent.max_normalised,
        )  # fmt: skip
        self._raw_reward_scale = 1.0 if agent.normalise_rewards else agent.reward_scale
        self.normaliser.observe(self.normaliser.store(env.obs))
        self.episodes = 0
        self.earlier_steps = 0  # of the run that it goes on from, which schedules count
        self.lr_ramp = (0, 0)  # the steps between which the learning rate climbs from zero
        self._read_obs()
        try:
            with self.generators:
                self._build()
                with torch.no_grad():
                    self._set_up()
                    self._run_trial()
        except InputError, MemoryError:
            raise
        except Exception as error:  # whatever a user's model or loss raises
            if is_built_in(type(agent)) and not isinstance(agent.encoder, dict):
                raise
            raise InputError(
                f"agent={agent.name} fails before training: {describe_user_error(error)}. "
                "Correct its model or its loss."
            ) from error
        if not self.has_user_code:
            del self.generators.states["python"]  # swapping it takes 5% of a small update's time
            random.seed(self.key)  # for a task that draws from it

    @abstractmethod
    def _set_up(self) -> None:
        """Make the buffers, once the model exists."""

    @abstractmethod
    def _trial_update(self, optimiser: Optimiser) -> None:
        """Act and update once on made-up data, and leave the task and the buffers alone."""

    @abstractmethod
    def _collect_and_update(self, vector_steps_left: int) -> None: ...

    def advance(self) -> None:
        steps, (ramp_start, ramp_end) = self.env.steps, self.lr_ramp
        progress = (self.earlier_steps + steps) / (self.earlier_steps + self.total_steps)
        self.optimiser.lr = self.agent.lr * (1 + progress * (self.agent.lr_final_share - 1))
        if steps < ramp_end:
            self.optimiser.lr *= max(0, steps + 1 - ramp_start) / (ramp_end - ramp_start)
        self._progress.fill_(progress)
        vector_steps_left = -((self.env.steps - self.total_steps) // self.env.num_envs)
        torch.set_flush_denormal(True)  # Adam's moments of a dead unit decay to slow denormals
        try:
            with self.generators, torch.no_grad():
                self._collect_and_update(vector_steps_left)
        finally:
            torch.set_flush_denormal(False)

    def statistics(self) -> dict[str, float]:
        self._check_parameters()
        return {"lr": self.optimiser.lr} | self._logged_means()

    def weights(self) -> Tree:
        self._check_parameters()
        statistics = {name: moments.state() for name, moments in self.normaliser.moments.items()}
        tensors = self.model.state_dict()
        weights = {
            "parameters": {name: tensor.cpu().numpy().copy() for name, tensor in tensors.items()},
            "statistics": statistics,
            "progress": self._progress.item(),
        }
        moments = statistics.get("obs_rms")
        network = numpy_policy_arguments(self.model, self.inputs, self.env.interface, moments)
        return weights | ({"network": network} if network else {})

    def load_weights(self, weights: Tree) -> None:
        load_into(self.model, weights, self.agent)
        self._check_symmetry()
        for name in self.normaliser.moments.keys() & weights["statistics"].keys():
            self.normaliser.moments[name].load_state(weights["statistics"][name])
        self._read_obs()

    def optimiser_state(self) -> Tree:
        adams = {name: adam.state() for name, adam in self.optimiser.adams.items()}
        return {"adams": adams, "episodes": self.episodes}

    def go_on(self, optimiser_state: Tree, earlier_steps: int) -> None:
        """The learning rate climbs back gently, since a sudden step undoes a settled policy."""
        for name, saved in optimiser_state.get("adams", {}).items():
            adam = self.optimiser.adams.get(name)
            if adam and saved["moments"].shape[1] == len(adam.values):  # a subclass may add some
                adam.load_state(saved)
        self.earlier_steps = earlier_steps
        self.episodes = optimiser_state.get("episodes", 0) if earlier_steps else 0
        self.lr_ramp = (0, int(_RAMP_SHARE * self.total_steps))

    def state(self) -> Tree:
        return NeuralLearner.optimiser_state(self) | {
            "going_on": [self.earlier_steps, *self.lr_ramp],
            "updates": self.optimiser.updates,
            "logged": self._logged_means(),
            "returns": self.normaliser.returns,
            "generators": self.generators.state(),
        }

    def load_state(self, state: Tree) -> None:
        for name, adam in self.optimiser.adams.items():
            adam.load_state(state["adams"][name])
        self.optimiser.updates, self.episodes = state["updates"], state["episodes"]
        self.earlier_steps, ramp_start, ramp_end = state.get("going_on", (0, 0, 0))
        self.lr_ramp = (ramp_start, ramp_end)
        self.model.logged = {name: torch.tensor(x) for name, x in state["logged"].items()}
        self.normaliser.returns[:] = state["returns"]
        self.generators.load_state(state["generators"])
        self._read_obs()

    def _build(self) -> None:
        agent, model = self.agent, self.agent.build_model(self.env.interface)
        if not isinstance(model, Model):
            raise InputError(
                f"build_model of agent={agent.name} returns {type(model).__name__}. Return the "
                "model, a subclass of rlexp.agents.deep.model.Model."
            )
        if self.inputs.mask_size and not model.is_masked:
            raise InputError(
                f"The task has action masks, which the model of agent={agent.name} "
                "does not apply. Build it on QModel or ActorCritic, or give env.action_masks=false."
            )
        mirror = agent.mirror(self.env.task) if self._wants_symmetry() else None
        has_built_in_layers = all(map(is_unmodified, model.modules()))
        reflections = make_symmetric(model, mirror) if mirror and has_built_in_layers else {}
        self.model = model.to(self.device).with_targets()
        self._progress = model.progress
        self.has_user_code = not (is_built_in(type(agent)) and has_built_in_layers)
        self.is_traced = not self.has_user_code if agent.traced is None else agent.traced
        self.optimiser = Optimiser(model, agent.adam_eps, agent.amsgrad, self._maybe_trace)
        for adam in self.optimiser.adams.values() if reflections else ():
            adam.twins = Twins(adam.parameters, reflections)
        self._check_symmetry()

    def _wants_symmetry(self) -> bool:
        mirrored = self.env.setup.aug.get("mirror")
        is_even = mirrored is not None and mirrored.probability == 0.5
        return is_even if self.agent.symmetric is None else self.agent.symmetric

    def _check_symmetry(self) -> None:
        """Weights from a run that did not tie them stay untied."""
        adams = self.optimiser.adams.values()
        if all(adam.twins and adam.twins.are_equal(adam.values) for adam in adams):
            return
        if self.agent.symmetric:
            raise InputError(
                f"agent.symmetric=true cannot tie the weights of agent={self.agent.name}: they "
                "have layers of your own, or come from a run without it. Leave it out."
            )
        for adam in adams:
            adam.twins = None

    def _maybe_trace(self, function: TensorFunction) -> TensorFunction:
        if not self.is_traced:
            return function
        return TracedFunction(function, self.model, self.threads, rechecks=self.has_user_code)

    def _run_trial(self) -> None:
        saved = {name: tensor.clone() for name, tensor in self.model.state_dict().items()}
        trial = TrialOptimiser(self.optimiser, self.agent.name)
        with without_side_effects(self.model):
            for _ in range(TRIAL_UPDATES):
                self._trial_update(trial)
            state = np.zeros((len(self.rows), self.model.state_size), np.float32)
            self.model.eval().act_with_state(self._tensor(self.rows), self._tensor(state))
        trial.check_parameters()
        trial.finish()
        self.model.load_state_dict(saved)
        self.model.logged.clear()

    def _step_envs(self, actions: np.ndarray) -> Step:
        """Step every environment, and keep the new observations in `rows`."""
        obs, rewards, terminated, truncated, info = self.env.step(actions)
        normaliser, ended = self.normaliser, info["_final_obs"]
        truncated_slots = (truncated > terminated).nonzero()[0]
        final_obs = normaliser.store(info["final_obs"].take(truncated_slots, axis=0))
        rewards = (rewards * self._raw_reward_scale).astype(np.float32)
        self.stored = normaliser.store(obs)
        normaliser.observe(self.stored)
        normaliser.observe_rewards(rewards, ended)
        self.rows = normaliser.all_rows(self.stored)
        self.episodes += int(np.count_nonzero(ended))
        return Step(self.stored, rewards, ended, truncated_slots, final_obs)

    def _read_obs(self) -> None:
        self.stored = self.normaliser.store(self.env.obs.copy())
        self.rows = self.normaliser.all_rows(self.stored)

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        tensor = torch.from_numpy(array)
        return tensor if self.device == "cpu" else tensor.to(self.device)

    def _logged_means(self) -> dict[str, float]:
        return {name: x.float().mean().item() for name, x in self.model.logged.items()}

    def _check_parameters(self) -> None:
        self.optimiser.check_parameters()
        for name, adam in self.optimiser.adams.items():
            if not math.isfinite(adam.values.sum()):
                raise NotFiniteError(
                    f"The {'network' if name == 'all' else name} of agent={self.agent.name} became "
                    f"NaN or infinite by step {self.env.steps:,}. Lower agent.lr or "
                    "agent.reward_scale."
                )
