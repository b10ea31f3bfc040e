"""Any registered Gymnasium task, or one in a user's own module."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import TYPE_CHECKING, Any

from rlexp.core import recorder
from rlexp.core.sources import module_files
from rlexp.core.task import Interface, Metric, Setup, Suite, Task
from rlexp.envs.gym.probe import probe, random_play
from rlexp.envs.gym.settings import GymSettings

if TYPE_CHECKING:
    from rlexp.core.batched import BatchedEnv
    from rlexp.core.scene import Scene


class Gym(GymSettings):
    family = "gym"
    heavy_modules = ("rlexp.envs.gym.env",)
    reward_settings = ("wrappers",)

    @property
    def evaluation_batch(self) -> int:  # type: ignore[override]
        return self.copies or 25

    @property
    def metrics(self) -> Mapping[str, Metric]:  # type: ignore[override]
        own = {"own_return": Metric("Own return", "higher")} if self.changes_reward else {}
        from_info = {key: Metric(f"{key} ({how})") for key, how in self.info.items()}
        return {**own, **Task.metrics, **from_info}

    @property
    def rare_metrics(self) -> Mapping[str, Metric]:  # type: ignore[override]
        cut = Metric(f"Cut at {self.give_up_steps:,} steps", percent=True)
        return {**Task.rare_metrics, "cut": cut}

    @property
    def curves(self) -> Mapping[str, str]:  # type: ignore[override]
        own = [key for key in self.metrics if key not in Task.metrics]
        terms = self.reward_terms if len(self.reward_terms) > 1 else ()
        validated = {f"validation/{key}": f"Validation: {self.metrics[key].label}" for key in own}
        return validated | {f"reward/{term}": f"Training: reward.{term}" for term in terms}

    def model_post_init(self, _context: Any) -> None:
        """Refuse an unknown task or wrapper as soon as the config is built."""
        if "id" in self.model_fields_set:
            self.modules()

    def frame_interface(self) -> Interface:
        return self.adapter.interface

    def make_env(self, setup: Setup) -> BatchedEnv:
        from rlexp.envs.gym.env import GymEnv

        return GymEnv(self, setup)

    def validation_suite(self) -> Suite:
        # A case's name seeds its episodes, so validation and test share none.
        return Suite("validation", (f"{self.id} validation",), self.validation_episodes)

    def test_suites(self) -> list[Suite]:
        return [Suite("test", (self.id,), 100)]

    def modules(self) -> list[str]:
        entry_point = self.spec().entry_point
        if isinstance(entry_point, str):
            maker = entry_point.partition(":")[0]
            recorder.note_module(module_files(maker), is_agents=False)
            makers = [maker]
        else:  # with its base classes, which may come from an installed task
            makers = [kind.__module__ for kind in getattr(entry_point, "__mro__", [entry_point])]
        named = [self.id.rpartition(":")[0], *makers]
        named += [wrapper.__module__ for wrapper, _ in self.wrapper_classes()]
        return [__name__, *(name for name in named if name and name != "gymnasium.core")]

    def probe(self) -> Iterator[dict[str, Any]] | None:
        return probe(self) if "id" in self.model_fields_set else None

    def rollout(self) -> Iterator[Any]:
        with closing(self.make_one()) as env:
            yield None
            for move in random_play(env, self.adapter):
                yield move.frame, move.reward, move.endings, move.info.get("is_success")

    def cautions(self, means: Mapping[str, float | None]) -> list[str]:
        if not (share := means.get("cut")):
            return []
        return [
            f"rlexp cut {share:.0%} of these episodes at {self.give_up_steps:,} steps, as the task "
            "has no time limit, so their returns are partial. Set one with env.max_steps=."
        ]

    def scene(self, env: Any) -> Scene:
        from rlexp.envs.gym.scene import GymScene

        return GymScene(env)
