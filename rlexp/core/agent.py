"""What an agent declares. Importing an agent costs little; only `learner` loads torch."""

from __future__ import annotations

from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from gymnasium.spaces import Box, Discrete
from pydantic import Field

from rlexp.core.errors import InputError
from rlexp.core.settings import Count, Plugin
from rlexp.core.task import Interface, Policy, Task

if TYPE_CHECKING:
    from rlexp.core.batched import BatchedEnv

Tree = dict[str, Any]
"""Nested dictionaries and lists of arrays and JSON values, as a checkpoint holds them."""


class Learner(ABC):
    """An agent in training."""

    @abstractmethod
    def advance(self) -> None:
        """Step the environment and learn, for well under a second, and not past the budget."""

    @abstractmethod
    def weights(self) -> Tree:
        """All that `Agent.policy` needs."""

    @abstractmethod
    def load_weights(self, weights: Tree) -> None: ...

    @abstractmethod
    def state(self) -> Tree:
        """All else that an exact resumption needs: optimisers, buffers, random streams."""

    @abstractmethod
    def load_state(self, state: Tree) -> None: ...

    def optimiser_state(self) -> Tree:
        """What `go_on` needs beside the weights. The best checkpoint keeps it."""
        return {}

    def go_on(self, optimiser_state: Tree, earlier_steps: int) -> None:  # noqa: B027
        """Called after `load_weights` for `init_from`. Schedules should count `earlier_steps`."""

    def statistics(self) -> dict[str, float]:
        """The present values of the agent's own curves."""
        return {}


class Agent(Plugin):
    """The `agent` node of a config."""

    action_spaces: ClassVar[tuple[type, ...]] = (Box, Discrete)
    learns: ClassVar[bool] = True
    honours_masks: ClassVar[bool] = False  # it takes only actions that `Interface.masks` allows
    learns_while_stepping: ClassVar[bool] = False  # its learner calls `BatchedEnv.start_step`
    shape_settings: ClassVar[tuple[str, ...]] = ()  # what `init_from` needs to be the same

    num_envs: Annotated[Count, Field(le=65_536)] = 1
    """The number of environments that are stepped in parallel."""

    @abstractmethod
    def policy(self, weights: Tree, interface: Interface) -> Policy:
        """The greedy policy of a checkpoint."""

    def learner(self, env: BatchedEnv, seed: int, total_steps: int, device: str) -> Learner:
        """Start learning in `env`, which has been reset, for `total_steps` environment steps."""
        raise NotImplementedError(f"{type(self).__name__} needs `learner`, or `learns = False`.")

    def policy_in(self, env: BatchedEnv, weights: Tree) -> Policy:
        """The policy to evaluate in `env`. Only baselines look at more than its interface."""
        return self.policy(weights, env.interface)

    def export(
        self, kind: str, path: Path, weights: Tree, interface: Interface, task_json: str
    ) -> Policy:
        """Write the agent in the format `kind`, and return the policy that the file holds."""
        raise InputError(f"agent={self.name} has no network to export. Use dqn, sac or ppo.")

    @classmethod
    def defaults(cls, chosen: Tree) -> Tree:
        """Keys that lie under the user's own and under tuned/, given the config chosen so far."""
        return {}

    def tuned_files(self, task: Task) -> list[str]:
        """Names in tuned/, of which the first that exists applies."""
        return [f"{tuning}_{name}" for tuning in task.tunings() for name in self.names()]

    def as_trained(self, weights: Tree, task: Task) -> Agent:
        """The settings behind `weights`, where an older release had other defaults."""
        return self

    def memory_bytes(self, interface: Interface, total_steps: int) -> int:
        """The size of its tables, buffers and networks."""
        return 0

    def check(self, task: Task) -> None:
        """Raise InputError if this agent cannot act in `task`."""
        interface = task.interface()
        actions = interface.actions
        if isinstance(actions, self.action_spaces):
            if interface.mask_columns and not self.honours_masks:
                raise InputError(
                    f"env={task.name} has action masks, which agent={self.name} cannot honour. Use "
                    "agent=q, dqn, ppo or maskable_ppo, or if masked actions do no harm, give "
                    "env.action_masks=false."
                )
            return
        needed, given, able = (
            ("discrete", "continuous", "agent=sac or agent=ppo")
            if isinstance(actions, Box)
            else ("continuous", "discrete", "agent=q, agent=dqn or agent=ppo")
        )
        raise InputError(
            f"agent={self.name} needs {needed} actions, but env={task.name} has {given} ones. "
            f"Use {able}."
        )
