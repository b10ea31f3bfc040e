"""What DQN, SAC and PPO share. Importing it loads no torch, so help and errors stay quick."""

from __future__ import annotations

from abc import abstractmethod
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

import numpy as np
import psutil
from gymnasium.spaces import Box
from pydantic import Field

from rlexp.agents import layouts
from rlexp.agents.architecture import Architecture, network_size
from rlexp.agents.subclasses import check_additions, is_built_in
from rlexp.core.agent import Agent, Tree
from rlexp.core.errors import InputError
from rlexp.core.settings import Count, NonNegative, Positive, Share, Whole
from rlexp.core.task import Interface, Policy, Setup, Task

if TYPE_CHECKING:
    from torch import Tensor

    from rlexp.agents.deep.buffer import Transitions
    from rlexp.agents.deep.model import Model
    from rlexp.agents.deep.optimiser import Optimiser
    from rlexp.agents.deep.rollout import Rollout

_BYTES_PER_PARAMETER = 48  # with its gradient, Adam's moments, a target and a checkpoint's copies
_BYTES_PER_ACTIVATION = 24  # before and after its function, with gradients, over several passes
_TRIED: set[str] = set()


class NeuralAgent(Architecture):
    stock_model: ClassVar[str] = ""  # its class in Stable-Baselines3, for `export format=sb3`

    memory: Literal["lstm"] | None = None
    """lstm gives PPO a memory of the episode so far."""
    lr: Positive = 1e-3
    """Adam's learning rate at the start."""
    lr_final_share: NonNegative = 1.0
    """The learning rate moves linearly to this share of its start."""
    adam_eps: Positive = 1e-8
    """Adam's ε."""
    amsgrad: bool = False
    """Use the AMSGrad form of Adam."""
    gamma: Share = 0.99
    """The discount per environment step."""
    batch_size: Annotated[Count, Field(le=2**20)] = 256
    """Transitions in each update."""
    reward_scale: Positive = 1.0
    """Rewards are multiplied by this for learning; reported returns are not."""
    normalise_rewards: bool = False
    """Divide rewards by the running deviation of the return."""
    traced: bool | None = None
    """Replay a trace of each update, for speed; null does so unless your own code takes part."""

    @abstractmethod
    def build_model(self, interface: Interface) -> Model:
        """Every network and parameter of the agent, newly initialised."""

    def network_widths(self) -> list[tuple[int, ...]]:
        """The hidden layers of each network, to estimate their memory."""
        return [self.hidden]

    def policy(self, weights: Tree, interface: Interface) -> Policy:
        if "network" in weights:
            from rlexp.agents.network import Network

            return Network(**weights["network"])
        from rlexp.agents.deep.greedy import TorchPolicy

        return TorchPolicy(self, self.build_model, weights, interface)

    def export(
        self, kind: str, path: Path, weights: Tree, interface: Interface, task_json: str
    ) -> Policy:
        from rlexp.agents import export

        if kind == "sb3":
            return export.write_sb3(path, weights, interface, self, self.stock_model, self.gamma)
        policy: Any = self.policy(weights, interface)
        if "network" in weights:
            return export.write_plain_onnx(path, policy, task_json)
        return export.write_torch_onnx(
            path, policy.module, interface.width, policy.state_size, task_json
        )

    def as_trained(self, weights: Tree, task: Task) -> Agent:
        if layouts.is_from_release_0_1(weights) and self.inputs(task.interface()).pictures:
            return self.model_copy(update={"encoder": "flat"})
        return self

    def tuned_files(self, task: Task) -> list[str]:
        """Files for pictures follow the task's own and precede its family's. Memory's go first."""
        try:
            pictures = self.inputs(task.interface()).pictures
        except (InputError, AttributeError):  # of a half-built task, which is refused later
            pictures = []
        own, family = task.tunings()
        kinds = ["pixels" if p.is_large else "grid" for p in pictures]
        stems = [*[own] * (own != family), *sorted(kinds, reverse=True)[:1], family]
        stems = [f"{stem}_{self.memory}" for stem in stems if self.memory] + stems
        return [f"{stem}_{name}" for stem in stems for name in self.names()]

    def memory_bytes(self, interface: Interface, total_steps: int) -> int:
        """Of the networks and of one batch's pass through them."""
        inputs, rows = self.inputs(interface), max(self.batch_size, self.num_envs)
        sizes = [network_size(inputs, widths) for widths in self.network_widths()]
        return sum(
            size.parameters * _BYTES_PER_PARAMETER + rows * size.activations * _BYTES_PER_ACTIVATION
            for size in sizes
        )

    def check(self, task: Task) -> None:
        super().check(task)
        interface = task.interface()
        self.inputs(interface)
        if isinstance(interface.actions, Box) and not interface.actions.is_bounded():
            raise InputError(
                f"agent={self.name} needs bounded actions, but env={task.name} has "
                f"{interface.actions}. Give its action space finite limits."
            )
        check_additions(self)
        has_own_code = isinstance(self.encoder, dict) or not is_built_in(type(self))
        if has_own_code and self.memory_bytes(interface, 1) < psutil.virtual_memory().available:
            _try_out(self, interface)


def _try_out(agent: NeuralAgent, interface: Interface) -> None:
    """A learner rehearses as it starts, for which it needs only the looks of an environment."""
    if (
        key := f"{id(type(agent))} {agent!r} {interface}"
    ) not in _TRIED:  # once for all of its seeds
        space, count = interface.observations, agent.num_envs
        obs = np.zeros((count, interface.width), np.float32).clip(space.low, space.high)
        env: Any = SimpleNamespace(
            interface=interface, num_envs=count, obs=obs, steps=0, setup=Setup(count, {})
        )
        agent.learner(env, 0, 1, "cpu")
        _TRIED.add(key)


class ReplayAgent(NeuralAgent):
    """Learns off-policy, from a replay buffer."""

    buffer_size: Count = 300_000
    """Transitions kept for replay."""
    learning_starts: Whole = 1000
    """Environment steps of random actions before the first update."""
    warm_up_hold: Count = 1
    """The mean number of steps for which a random action is held, to explore tasks with inertia."""
    train_freq: Count = 1
    """Steps of all environments between rounds of updates."""
    gradient_steps: Count = 1
    """Updates in each round."""
    n_steps: Annotated[Count, Field(le=100)] = 1
    """Rewards summed before bootstrapping."""
    tau: Annotated[Share, Field(gt=0)] = 0.005
    """How far the target network moves towards the learnt one at each of its updates."""

    def explore(self, model: Model, obs: Tensor) -> Tensor:
        """The actions to take in training: indices, or real numbers from -1 to 1."""
        return model.act(obs)

    def random_share(self, steps: int, episodes: int, total_steps: int) -> float | None:
        """ε, the chance that a random action replaces that of `explore`; None for no such thing."""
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


class RolloutAgent(NeuralAgent):
    """Learns on-policy, from rollouts with generalised advantage estimates."""

    shape_settings = (*NeuralAgent.shape_settings, "memory", "memory_size")

    rollout_steps: Count = 2048
    """Environment steps between updates, over all environments together."""
    gae_lambda: Share = 0.95
    """GAE's λ, from 0 for one-step advantages to 1 for whole returns."""
    memory_size: Annotated[Count, Field(le=16_384)] = 64
    """The width of the LSTM."""
    memory_steps: Annotated[Count, Field(le=1024)] = 32
    """The length of the sequences that train the LSTM; its state carries on beyond them."""

    @abstractmethod
    def update(self, model: Model, rollout: Rollout, optimiser: Optimiser) -> None:
        """Learn from one rollout."""

    def network_widths(self) -> list[tuple[int, ...]]:
        lstm = (self.memory_size, 8 * self.memory_size)  # four gates over its input and its state
        return [self.hidden, self.hidden, *[lstm] * bool(self.memory)]

    def memory_bytes(self, interface: Interface, total_steps: int) -> int:
        row = self.inputs(interface).stored_bytes + 32 + 8 * self.memory_size * bool(self.memory)
        rows = max(self.rollout_steps, 2 * self.num_envs)
        return rows * row + super().memory_bytes(interface, total_steps)
