"""`agent=sb3` and its presets. Importing it does not import torch."""

from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from rlexp.agents.stock.settings import CommonOptions, StockSettings
from rlexp.agents.stock.space_layout import SpaceLayout
from rlexp.agents.synonyms import STOCK, by_name
from rlexp.core.agent import Agent, Learner, Tree
from rlexp.core.task import Interface, Policy, Task
from rlexp.core.validation import validate

if TYPE_CHECKING:
    from rlexp.core.batched import BatchedEnv


class StockAgent(StockSettings):
    heavy_modules = ("rlexp.agents.stock.learner",)
    synonyms = by_name(STOCK)
    shape_settings: ClassVar[tuple[str, ...]] = (
        "algorithm",
        "normalise_observations",
        "network",
        "rescale_actions",
    )

    @classmethod
    def defaults(cls, chosen: Tree) -> Tree:
        agent, env = chosen["agent"], chosen["env"]
        if agent.get("zoo") not in (None, False) and isinstance(agent.get("algorithm"), str):
            from rlexp.agents.stock.zoo import zoo_settings

            return zoo_settings(agent["algorithm"], env)
        # The other keys may still hold interpolations.
        preset = {"name": "", "algorithm": "", "tuned": agent.get("tuned", {})}
        tuned = validate(cls, preset, "agent").tuned
        return tuned.get(str(env.get("name")), tuned.get("gym" if "id" in env else "batched", {}))

    @property
    def network(self) -> Tree:
        """The options that shape the weights."""
        return {k: v for k, v in self.kwargs.items() if k in ("policy", "policy_kwargs", "use_sde")}

    @property
    def honours_masks(self) -> bool:  # type: ignore[override]
        from rlexp.agents.stock.builder import algorithm_class, takes_masks

        return takes_masks(algorithm_class(self))

    def as_trained(self, weights: Tree, task: Task) -> Agent:
        is_older = "rescale_actions" not in self.model_fields_set
        return self.model_copy(update={"rescale_actions": False}) if is_older else self

    def check(self, task: Task) -> None:
        validate(CommonOptions, self.kwargs, "agent.kwargs")
        super().check(task)
        from rlexp.agents.stock.checks import check_runs_in

        check_runs_in(self, task)

    def memory_bytes(self, interface: Interface, total_steps: int) -> int:
        from rlexp.agents.stock.builder import buffer_rows

        action_bytes = 4 * sum(interface.actions.shape or (2,))
        obs_bytes = sum(part.space.low.nbytes for part in SpaceLayout(interface).parts.values())
        return buffer_rows(self) * (2 * obs_bytes + action_bytes + 12)

    def learner(self, env: BatchedEnv, seed: int, total_steps: int, device: str) -> Learner:
        from rlexp.agents.stock.learner import StockLearner

        return StockLearner(self, env, seed, total_steps, device)

    def policy(self, weights: Tree, interface: Interface) -> Policy:
        from rlexp.agents.stock.policy import StockPolicy

        return StockPolicy(self, weights, interface)

    def export(
        self, kind: str, path: Path, weights: Tree, interface: Interface, task_json: str
    ) -> Policy:
        from rlexp.agents.stock import export

        return export.write(self, kind, path, weights, interface, task_json)
