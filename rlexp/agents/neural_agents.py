"""The base classes of DQN, SAC and PPO. They load no torch, so help and errors stay quick."""

from __future__ import annotations

from abc import abstractmethod
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

import numpy as np
import psutil
from pydantic import Field

from rlexp.agents import sb3_names
from rlexp.agents.architecture import Architecture, network_size
from rlexp.agents.user_code import check_additions, is_built_in
from rlexp.core.agent import Agent, Tree
from rlexp.core.errors import InputError, suggest
from rlexp.core.mirror import Mirror, Reflection
from rlexp.core.settings import Count, NonNegative, Positive, Share, Whole
from rlexp.core.task import Interface, Policy, Setup, Task

if TYPE_CHECKING:
    from torch import Tensor

    from rlexp.agents.deep.model import Model
    from rlexp.agents.deep.optimiser import Optimiser
    from rlexp.agents.deep.replay_buffer import Transitions
    from rlexp.agents.deep.rollout_buffer import Rollout

_BYTES_PER_PARAMETER = 48  # with its gradient, Adam's moments, a target and a checkpoint's copies
_BYTES_PER_ACTIVATION = 24  # before and after its function, with gradients, over several passes
_MAX_NARROW_INPUTS = 64
_MAX_WARM_UP_STEPS = 20_000
_HELD_STEPS, _MAX_HELD_DIMENSIONS = 20, 4
_MIN_UPDATES, _MIN_STEPS_PER_UPDATE = 20_000, 2.0
_MIN_ROLLOUTS, _ROLLOUT_STEPS_RANGE = 200, (512, 8192)
_PASSED_TRIALS: set[str] = set()  # so that the seeds of a sweep share one trial


class NeuralAgent(Architecture):
    stock_model: ClassVar[str] = ""  # its class in Stable-Baselines3, for `export format=sb3`

    memory: Literal["lstm"] | None = None
    """Recurrent layer that remembers the episode so far: lstm (PPO only), or null for none."""
    lr: Positive = 1e-3
    """Initial learning rate of Adam."""
    lr_final_share: NonNegative = 1.0
    """Final learning rate as a fraction of agent.lr; it changes linearly over training."""
    adam_eps: Positive = 1e-8
    """Adam's ε, which is added to its denominator for numerical stability."""
    amsgrad: bool = False
    """Use the AMSGrad form of Adam."""
    gamma: Share = 0.99
    """Discount factor γ per environment step."""
    batch_size: Annotated[Count, Field(le=2**20)] = 256
    """Number of transitions in the minibatch of each gradient step."""
    traced: bool | None = None
    """Run updates from a recorded trace, for speed; null does so unless your own code runs."""
    symmetric: bool | None = None
    """Tie weights so that the agent acts alike in a mirror; null does so with +aug=mirror."""

    @abstractmethod
    def build_model(self, interface: Interface) -> Model:
        """Every network and parameter of the agent, newly initialised."""

    def network_widths(self) -> list[tuple[int, ...]]:
        """The hidden layers of each network, to estimate their memory."""
        return [self.hidden]

    def policy(self, weights: Tree, interface: Interface) -> Policy:
        if "network" in weights:
            from rlexp.agents.numpy_policy import NumpyPolicy

            return NumpyPolicy(**weights["network"])
        from rlexp.agents.deep.trained_policy import TorchPolicy

        return TorchPolicy(self, self.build_model, weights, interface)

    def export(
        self, kind: str, path: Path, weights: Tree, interface: Interface, task_json: str
    ) -> Policy:
        from rlexp.agents import onnx_export

        if kind == "sb3":
            from rlexp.agents.sb3_export import write_sb3

            return write_sb3(path, weights, interface, self)
        policy: Any = self.policy(weights, interface)
        if "network" in weights:
            inputs, typical_obs = self.inputs(interface), np.zeros(interface.width)
            typical_obs[inputs.columns] = inputs.scaling(weights["statistics"].get("obs_rms"))[0]
            return onnx_export.write_numpy(path, policy, typical_obs, interface, task_json)
        return onnx_export.write_torch(path, policy.module, interface, policy.state_size, task_json)

    def as_trained(self, weights: Tree, task: Task) -> Agent:
        if sb3_names.is_from_release_0_1(weights) and self.inputs(task.interface()).pictures:
            return self.model_copy(update={"encoder": "flat"})
        return self

    def tuned_files(self, task: Task) -> list[str]:
        """In order: those for memory, the task, its pictures, many inputs, and its family."""
        try:
            features = task.frame_interface().features
            pictures = self.inputs(task.interface()).pictures
        except InputError, AttributeError:  # the task is half built, and is refused later
            features, pictures = (), []
        own, family = task.tunings()
        kinds = sorted(("pixels" if p.is_large else "grid" for p in pictures), reverse=True)
        is_wide = sum(f.size for f in features if f.kind == "real") > _MAX_NARROW_INPUTS
        stems = [*[own] * (own != family), *kinds[:1], *[f"{family}_wide"] * is_wide, family]
        stems = [f"{stem}_{self.memory}" for stem in stems if self.memory] + stems
        return [f"{stem}_{name}" for stem in stems for name in self.names()]

    def mirror(self, task: Task) -> Mirror | None:
        """How the networks' inputs and outputs reflect, if their weights can be tied."""
        mirror, inputs = task.mirror(), self.inputs(task.interface())
        has_encoder = isinstance(self.encoder, dict) or inputs.pictures or inputs.mask_size
        if mirror is None or has_encoder or self.memory:
            return None
        seen = Reflection.joined([mirror.observations] * task.frame_stack).among(inputs.columns)
        return seen and Mirror(seen, mirror.actions)

    def memory_bytes(self, interface: Interface, total_steps: int) -> int:
        """The size of the networks and of one batch's pass through them."""
        inputs, rows = self.inputs(interface), max(self.batch_size, self.num_envs)
        sizes = [network_size(inputs, widths) for widths in self.network_widths()]
        return sum(
            size.parameters * _BYTES_PER_PARAMETER + rows * size.activations * _BYTES_PER_ACTIVATION
            for size in sizes
        )

    def check(self, task: Task) -> None:
        super().check(task)
        interface = task.interface()
        self.inputs(interface)  # checks agent.features and the pictures
        check_additions(self)
        if self.symmetric and not self.mirror(task):
            raise InputError(
                f"agent.symmetric=true needs a task that declares its mirror image, and fully "
                f"connected networks with no memory. Leave it out for env={task.name}."
            )
        has_user_code = isinstance(self.encoder, dict) or not is_built_in(type(self))
        if has_user_code and self.memory_bytes(interface, 1) < psutil.virtual_memory().available:
            self._run_trial(task, interface)

    def _run_trial(self, task: Task, interface: Interface) -> None:
        """A learner makes trial updates as it is built, and for those a stub environment does."""
        key = f"{id(type(self))} {self!r} {interface}"
        if key not in _PASSED_TRIALS:
            space, count = interface.observations, self.num_envs
            obs = np.zeros((count, interface.width), np.float32).clip(space.low, space.high)
            obs[:, interface.mask_columns or slice(0)] = 1
            env: Any = SimpleNamespace(
                task=task, interface=interface, num_envs=count, obs=obs, steps=0,
                setup=Setup(count, {}),
            )  # fmt: skip
            self.learner(env, 0, 1, "cpu")
            _PASSED_TRIALS.add(key)


class OffPolicyAgent(NeuralAgent):
    """Learns off-policy, from a replay buffer."""

    learns_while_stepping = True

    buffer_size: Count = 300_000
    """Capacity of the replay buffer, in transitions."""
    learning_starts: Whole | None = 1000
    """Steps of random actions before the first update; null for a tenth of all, up to 20,000."""
    warm_up_hold: Count | None = 1
    """Mean steps for which a random action before learning_starts repeats; null goes by size."""
    train_freq: Count = 1
    """Steps that each environment takes between two rounds of gradient steps."""
    gradient_steps: Count | None = 1
    """Gradient steps after every agent.train_freq steps; null goes by agent.steps_per_update."""
    steps_per_update: Positive = 12.0
    """Environment steps for each gradient step if that is null; down to 2 in a short run."""
    n_steps: Annotated[Count, Field(le=100)] | None = 1
    """Rewards summed before bootstrapping; null for 3 if episodes can terminate, and else 1."""
    tau: Annotated[Share, Field(gt=0)] = 0.005
    """Polyak coefficient τ: how far each target update moves towards the online network."""

    def warm_up_steps(self, total_steps: int) -> int:
        if self.learning_starts is None:
            return min(total_steps // 10, _MAX_WARM_UP_STEPS)
        return self.learning_starts

    def held_steps(self, action_size: int) -> int:
        """Holding builds up momentum, but throws a body with many joints onto its back."""
        return self.warm_up_hold or (_HELD_STEPS if action_size <= _MAX_HELD_DIMENSIONS else 1)

    def update_interval(self, total_steps: int) -> float:
        """Environment steps for each gradient step. A short run would otherwise make too few."""
        return min(self.steps_per_update, max(_MIN_STEPS_PER_UPDATE, total_steps / _MIN_UPDATES))

    def explore(self, model: Model, obs: Tensor) -> Tensor:
        """The actions to take in training: indices, or real numbers from -1 to 1."""
        return model.act(obs)

    def exploration_rate(self, steps: int, episodes: int, total_steps: int) -> float | None:
        """ε, the probability that a random action replaces that of `explore`, or None."""
        return None

    @abstractmethod
    def update(self, model: Model, batch: Transitions, optimiser: Optimiser) -> None:
        """Learn from one batch."""

    def memory_bytes(self, interface: Interface, total_steps: int) -> int:
        buffer = min(self.buffer_size, total_steps) * (self.inputs(interface).stored_bytes + 32)
        return buffer + super().memory_bytes(interface, total_steps)

    def check(self, task: Task) -> None:
        if self.memory:
            raise InputError(
                f"agent.memory={self.memory} needs agent=ppo, since agent={self.name} learns from "
                "single transitions. To show it the last few observations, give env.frame_stack=4."
            )
        super().check(task)
        usual = type(self).model_fields["steps_per_update"].default
        if self.gradient_steps is not None and self.steps_per_update != usual:
            raise InputError(
                "agent.steps_per_update has no effect beside agent.gradient_steps. Give "
                "agent.gradient_steps=null, or leave agent.steps_per_update out."
            )


class OnPolicyAgent(NeuralAgent):
    """Learns on-policy, from rollouts with generalised advantage estimates."""

    shape_settings = (*NeuralAgent.shape_settings, "memory", "memory_size")

    rollout_steps: Count | None = 2048
    """Steps in each rollout, of all environments together; null fits them to the budget."""
    gae_lambda: Share = 0.95
    """λ of generalised advantage estimation: 0 for one-step TD errors, 1 for whole returns."""
    memory_size: Annotated[Count, Field(le=16_384)] = 64
    """Number of units in the LSTM of agent.memory=lstm."""
    memory_steps: Annotated[Count, Field(le=1024)] = 32
    """Length of the sequences on which the LSTM trains by backpropagation through time."""
    teacher: str | None = None
    """One of the task's baselines, such as pursuit, to imitate early in training; or null."""
    teacher_share: Annotated[Share, Field(gt=0)] = 0.5
    """Fraction of training over which the weight of imitation falls from 1 to 0.01, and ends."""

    def check(self, task: Task) -> None:
        if self.teacher and self.teacher not in task.baselines:
            known = suggest(self.teacher, task.baselines) if task.baselines else "Leave it out."
            raise InputError(
                f"agent.teacher={self.teacher} is no baseline of env={task.name}. {known}"
            )
        super().check(task)

    def steps_per_rollout(self, total_steps: int) -> int:
        """By default whole minibatches, and few enough that a short run makes many rollouts."""
        fitting = total_steps // _MIN_ROLLOUTS // self.batch_size * self.batch_size
        return self.rollout_steps or int(np.clip(fitting, *_ROLLOUT_STEPS_RANGE))

    @abstractmethod
    def update(self, model: Model, rollout: Rollout, optimiser: Optimiser) -> None:
        """Learn from one rollout."""

    def network_widths(self) -> list[tuple[int, ...]]:
        lstm = (self.memory_size, 8 * self.memory_size)  # four gates over its input and its state
        return [self.hidden, self.hidden, *[lstm] * bool(self.memory)]

    def memory_bytes(self, interface: Interface, total_steps: int) -> int:
        row = self.inputs(interface).stored_bytes + 32 + 8 * self.memory_size * bool(self.memory)
        rows = max(self.steps_per_rollout(total_steps), 2 * self.num_envs)
        return rows * row + super().memory_bytes(interface, total_steps)
