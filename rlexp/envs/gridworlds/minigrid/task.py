"""MiniGrid. By default BlockedUnlockPickup: move the ball, unlock the door, pick up the box."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from gymnasium.spaces import Discrete
from pydantic import Field

from rlexp.core.errors import InputError
from rlexp.core.settings import Count, Whole
from rlexp.core.task import Columns, Interface, Metric, Policy, Setup, Suite, Task
from rlexp.envs.gridworlds.metrics import METRICS
from rlexp.envs.gridworlds.minigrid import layouts
from rlexp.envs.gridworlds.minigrid.features import OBSERVATIONS, native_interface
from rlexp.envs.gridworlds.minigrid.rooms import ID, SUBGOALS

if TYPE_CHECKING:
    from rlexp.core.batched import BatchedEnv
    from rlexp.core.scene import Scene
    from rlexp.core.sketches import Sketch

_NATIVE_SEEDS = {"test": range(1, 101), "validation": range(101, 121)}  # for other ids
_ONE_LAYOUT_EPISODES = 100


class MiniGrid(Task):
    family = "minigrid"
    heavy_modules = ("minigrid", "rlexp.envs.gridworlds.minigrid.env")
    packages = ("minigrid",)
    reward_terms = ("step", "goal", "native", *SUBGOALS, "box")
    score_label = "Solved, less 0.001 a step"
    sketched_suites = ("test",)
    training_settings = ("train_layouts",)

    id: str = ID
    """Id of the MiniGrid task. The default is compiled; any other runs far more slowly."""
    state: Literal["subgoals", "parts8", "parts5", "grid"] = "subgoals"
    """What the agent observes: sub-goal features, its pose and flags (parts), or the grid."""
    layout: Whole | None = None
    """Train and test on the single layout that this seed generates; null for many layouts."""
    train_layouts: Annotated[Count, Field(le=layouts.MAX_TRAINING_LAYOUTS)] = 10_000
    """Number of training layouts; validation and the test use none of them."""

    @property
    def metrics(self) -> Mapping[str, Metric]:  # type: ignore[override]
        labels = {name: name.replace("_", " ").capitalize() for name in SUBGOALS if self.id == ID}
        return METRICS | {k: Metric(label, "higher", percent=True) for k, label in labels.items()}

    def frame_interface(self) -> Interface:
        if self.id == ID:
            return Interface(OBSERVATIONS[self.state], Discrete(6))
        if self.state != "subgoals":
            raise InputError(
                f"env.state={self.state} exists only for {ID}. Choose among the features of "
                f"{self.id} with agent.features=."
            )
        return native_interface(self.id)

    def make_env(self, setup: Setup) -> BatchedEnv:
        from rlexp.envs.gridworlds.minigrid.env import CompiledEnv, NativeEnv, NativeMovesEnv

        if self.id != ID:
            return NativeEnv(self, setup, self.id, self.layout)
        suite_name = setup.suite.name if setup.suite else None
        env_class = NativeMovesEnv if suite_name == "test" else CompiledEnv
        return env_class(self, setup, self.layouts_of(suite_name), self.state)

    def tuning(self) -> str:
        if self.id != ID:
            return f"{self.name}_package"
        return f"{self.name}_parts" if self.state.startswith("parts") else self.name

    def layouts_of(self, suite_name: str | None) -> layouts.Layouts:
        """The layouts of a suite, or for None those of training."""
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
        """Independent of the reward weights, and zero for any failure, however quick."""
        return episodes["success"] * np.maximum(0.1, 1 - 0.001 * episodes["length"])

    def data_digests(self) -> list[str]:
        if self.id != ID:
            return []
        return [hashlib.sha256(self.layouts_of("validation").worlds.tobytes()).hexdigest()]

    def hints(self) -> list[str]:
        if self.id == ID or self.layout is not None:
            return []
        return ["The test's seeds are new, but a task with few layouts repeats the same ones."]

    def scene(self, env: Any) -> Scene:
        from rlexp.envs.gridworlds.minigrid.scene import MiniGridScene

        return MiniGridScene(env)

    def sketches(self, suite: Suite, steps: Columns, policy: Policy) -> list[Sketch]:
        from rlexp.envs.gridworlds.minigrid.sketches import frame_strip

        return frame_strip(self.id, suite, steps)

    def _suite(self, name: str, episodes: int) -> Suite:
        is_trained_on = self.layout is not None and name != "unseen"
        if is_trained_on:
            seeds = [self.layout]
        elif self.id == ID:
            seeds = self.layouts_of(name).seeds.tolist()
        else:
            seeds = list(_NATIVE_SEEDS[name])
        cases = tuple(f"seed{seed}" for seed in seeds)
        return Suite(name, cases, episodes, cases if is_trained_on else (), {"seeds": seeds})
