"""The settings that DQN, SAC and PPO share."""

from pathlib import Path
from typing import Annotated, ClassVar, Literal

from gymnasium.spaces import Box
from pydantic import Field

from rlexp.core.agent import Agent, Tree
from rlexp.core.errors import InputError
from rlexp.core.settings import Count, NonNegative, Positive, Share, Whole
from rlexp.core.task import Interface, Policy, Task

Widths = Annotated[
    tuple[Annotated[Count, Field(le=16_384)], ...], Field(min_length=1, max_length=32)
]


class NeuralAgent(Agent):
    stock_model: ClassVar[str]  # its class in Stable-Baselines3
    shape_settings: ClassVar[tuple[str, ...]] = (
        "features",
        "hidden",
        "activation",
        "normalise_observations",
    )

    features: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    """The task's features that it sees; null for all."""
    hidden: Widths = (64, 64)
    """The widths of the hidden layers."""
    activation: Literal["relu", "tanh"] = "relu"
    """Of the hidden layers."""
    lr: Positive = 1e-3
    """Adam's learning rate at the start."""
    lr_final_share: NonNegative = 1.0
    """The rate moves linearly to this share of its start."""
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
    normalise_observations: bool = False
    """Standardise features by running statistics, which each checkpoint keeps."""
    normalise_rewards: bool = False
    """Divide rewards by the running deviation of the return."""

    def policy(self, weights: Tree, interface: Interface) -> Policy:
        from rlexp.agents.network import Network

        return Network(**weights["network"])

    def export(
        self, kind: str, path: Path, weights: Tree, interface: Interface, task_json: str
    ) -> Policy:
        from rlexp.agents import export

        if kind == "onnx":
            return export.write_onnx(path, weights, task_json)
        return export.write_sb3(path, weights, interface, self)

    def net_arch(self) -> list[int] | dict[str, list[int]]:
        """The hidden layers, as Stable-Baselines3 takes them."""
        return list(self.hidden)

    def check(self, task: Task) -> None:
        super().check(task)
        interface = task.interface()
        interface.columns(self.features)
        if isinstance(interface.actions, Box) and not interface.actions.is_bounded():
            raise InputError(
                f"agent={self.name} needs bounded actions, but env={task.name} has "
                f"{interface.actions}. Give its action space finite limits."
            )


class ReplayAgent(NeuralAgent):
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

    def memory_bytes(self, interface: Interface, total_steps: int) -> int:
        return min(self.buffer_size, total_steps) * (4 * len(interface.columns(self.features)) + 32)
