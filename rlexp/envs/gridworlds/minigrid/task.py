"""MiniGrid. By default BlockedUnlockPickup: move the ball, unlock the door, pick up the box."""

from __future__ import annotations

import hashlib
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

import numpy as np
from gymnasium.spaces import Discrete
from pydantic import Field

from rlexp.core.errors import InputError
from rlexp.core.settings import Count, Whole
from rlexp.core.task import Columns, Interface, Metric, Policy, Setup, Suite, Task
from rlexp.envs.gridworlds.metrics import METRICS
from rlexp.envs.gridworlds.minigrid import layouts
from rlexp.envs.gridworlds.minigrid.features import OBSERVATIONS, package_interface
from rlexp.envs.gridworlds.minigrid.rooms import ID, SUBGOALS

if TYPE_CHECKING:
    from rlexp.core.batched import BatchedEnv
    from rlexp.core.drawing import Scene
    from rlexp.core.sketches import Sketch

_OTHER_SEEDS = {"test": range(1, 101), "validation": range(101, 121)}  # for other ids
_ONE_LAYOUT_EPISODES = 100


class MiniGrid(Task):
    family = "minigrid"
    heavy_modules = ("minigrid", "rlexp.envs.gridworlds.minigrid.env")
    packages = ("minigrid",)
    reward_terms = ("step", "goal", "native", *SUBGOALS, "box")
    metrics: ClassVar = METRICS | {
        name: Metric(name.replace("_", " ").capitalize(), "higher", percent=True)
        for name in SUBGOALS
    }
    score_label = "Solved, less 0.001 a step"
    sketched_suites = ("test",)

    id: str = ID
    """Any other of the package's tasks runs on the package itself, which is far slower."""
    state: Literal["subgoals", "parts8", "parts5", "grid"] = "subgoals"
    """Features relative to the next sub-goal; position and flags in 8 or 5 parts; or the grid."""
    layout: Whole | None = None
    """Train and test on the one layout that this seed gives; null for many."""
    train_layouts: Annotated[Count, Field(le=layouts.MOST_TRAINING_LAYOUTS)] = 10_000
    """How many layouts it trains on. None of them is in the validation or the test."""

    def frame_interface(self) -> Interface:
        if self.id == ID:
            return Interface(OBSERVATIONS[self.state], Discrete(6))
        if self.state != "subgoals":
            raise InputError(
                f"env.state={self.state} exists only for {ID}. Choose among the features of "
                f"{self.id} with agent.features=."
            )
        return package_interface(self.id)

    def make_env(self, setup: Setup) -> BatchedEnv:
        from rlexp.envs.gridworlds.minigrid.env import CompiledEnv, PackageEnv
        from rlexp.envs.gridworlds.minigrid.others import OtherEnv

        if self.id != ID:
            return OtherEnv(self, setup)
        is_final = setup.suite is not None and setup.suite.name == "test"
        return PackageEnv(self, setup) if is_final else CompiledEnv(self, setup)

    def tuning(self) -> str:
        if self.id != ID:
            return f"{self.name}_package"
        return f"{self.name}_parts" if self.state.startswith("parts") else self.name

    def layouts_of(self, suite_name: str | None) -> layouts.Layouts:
        """Of a suite, or of training."""
        if suite_name == "unseen":
            test, own = layouts.held_out("test"), self.layouts_of(None)
            return test.pick(np.flatnonzero(test.worlds != own.worlds[0]))
        if self.layout is not None:
            return layouts.of_seed(self.layout)
        if suite_name is None:
            return layouts.for_training(self.train_layouts)
        return layouts.held_out(suite_name)

    def validation_suite(self) -> Suite:
        return self._suite("validation", 1)

    def test_suites(self) -> list[Suite]:
        if self.layout is None:
            return [self._suite("test", 1)]
        unseen = [self._suite("unseen", 1)] if self.id == ID else []
        return [self._suite("test", _ONE_LAYOUT_EPISODES), *unseen]

    def score(self, episodes: Columns) -> np.ndarray:
        """No reward weight can bend it, and a quick failure earns nothing."""
        return episodes["success"] * np.maximum(0.1, 1 - 0.001 * episodes["length"])

    def data_digests(self) -> list[str]:
        if self.id != ID:
            return []
        return [hashlib.sha256(self.layouts_of("validation").worlds.tobytes()).hexdigest()]

    def hints(self) -> list[str]:
        if self.id == ID or self.layout is not None:
            return []
        return ["The test's seeds are new, but a task with few layouts deals the same ones again."]

    def scene(self, env: Any) -> Scene:
        from rlexp.envs.gridworlds.minigrid.drawing import MiniGridScene

        return MiniGridScene(env)

    def sketches(self, suite: Suite, steps: Columns, policy: Policy) -> list[Sketch]:
        from rlexp.envs.gridworlds.minigrid.sketches import frame_strip

        return frame_strip(self.id, suite, steps)

    def _suite(self, name: str, episodes: int) -> Suite:
        is_trained_on = self.layout is not None and name != "unseen"
        if is_trained_on:
            seeds = [self.layout]
        else:
            seeds = self.layouts_of(name).seeds.tolist() if self.id == ID else [*_OTHER_SEEDS[name]]
        cases = tuple(f"seed{seed}" for seed in seeds)
        return Suite(name, cases, episodes, cases if is_trained_on else (), {"seeds": seeds})
