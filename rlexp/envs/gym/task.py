"""Any registered Gymnasium task, or one in a user's own module."""

from __future__ import annotations

import itertools
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import closing
from copy import deepcopy
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any

import gymnasium
from pydantic import Field

from rlexp.core import recorder
from rlexp.core.errors import InputError, suggest
from rlexp.core.plugins import describe, load_class, load_module
from rlexp.core.settings import Count
from rlexp.core.sources import module_files
from rlexp.core.task import Interface, Metric, Setup, Suite, Task
from rlexp.core.undo import files_restored
from rlexp.envs.gym.spaces import SpaceAdapter

if TYPE_CHECKING:
    from rlexp.core.batched import BatchedEnv
    from rlexp.core.scene import Scene

_DEFAULT_MAX_STEPS = 10_000  # else a greedy policy could keep an evaluation going for ever


class Gym(Task):
    family = "gym"
    heavy_modules = ("rlexp.envs.gym.env",)
    reward_terms = ("native",)
    reward_settings = ("wrappers",)
    evaluation_batch = 25

    id: str
    """Gymnasium id of the task, such as CartPole-v1, or my_module:MyEnv-v0 for your own."""
    kwargs: dict[str, Any] = Field(default_factory=dict)
    """Keyword arguments for the environment, as in env.kwargs.is_slippery=false."""
    wrappers: tuple[str | dict[str, Any], ...] = ()
    """Wrappers, innermost first; each is module.Class or {_target_: module.Class, name: value}."""
    max_steps: Count | None = None
    """Step limit of an episode; null for the task's own, or 10,000 if it has none."""
    validation_episodes: Annotated[Count, Field(le=1_000_000)] = 20
    """Number of episodes in each validation."""

    @property
    def metrics(self) -> Mapping[str, Metric]:  # type: ignore[override]
        own = {"own_return": Metric("Own return", "higher")} if self.wrappers else {}
        return {**own, **Task.metrics}

    def model_post_init(self, _context: Any) -> None:
        """Refuse an unknown task or wrapper as soon as the config is built."""
        if "id" in self.model_fields_set:
            self.modules()

    def make_one(self, **extra: Any) -> gymnasium.Env:
        """A single environment, as the user specified it."""
        spec = self._spec()
        limit = self.max_steps or spec.max_episode_steps or _DEFAULT_MAX_STEPS
        arguments: dict[str, Any] = {"max_episode_steps": limit, "disable_env_checker": True}
        try:
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                env: gymnasium.Env = RecordOwnReturn(
                    gymnasium.make(spec, **(arguments | deepcopy(self.kwargs) | extra))
                )
            for wrapper, options in self._wrappers():
                env = wrapper(env, **deepcopy(options))
        except InputError:
            raise
        except (Exception, SystemExit) as error:  # whatever the task's constructor raises
            raise InputError(
                f"env.id={self.id} cannot be made: {describe(error)}. "
                "Check env.id, env.kwargs and env.wrappers."
            ) from error
        return env

    @cached_property
    def adapter(self) -> SpaceAdapter:
        with files_restored(), closing(self.make_one()) as env:
            spaces = env.observation_space, env.action_space
            return SpaceAdapter(self.id, *spaces, lambda: env.reset(seed=0)[0])

    def frame_interface(self) -> Interface:
        return self.adapter.interface

    def make_env(self, setup: Setup) -> BatchedEnv:
        from rlexp.envs.gym.env import GymEnv

        return GymEnv(self, setup, self.make_one, self.adapter)

    def validation_suite(self) -> Suite:
        # A case's name seeds its episodes, so validation and test share none.
        return Suite("validation", (f"{self.id} validation",), self.validation_episodes)

    def test_suites(self) -> list[Suite]:
        return [Suite("test", (self.id,), 100)]

    def modules(self) -> list[str]:
        entry_point = self._spec().entry_point
        if isinstance(entry_point, str):
            maker = entry_point.partition(":")[0]
            recorder.note_module(module_files(maker), is_agents=False)
            makers = [maker]
        else:  # with its base classes, which may come from an installed task
            makers = [kind.__module__ for kind in getattr(entry_point, "__mro__", [entry_point])]
        named = [self.id.rpartition(":")[0], *makers]
        named += [wrapper.__module__ for wrapper, _ in self._wrappers()]
        return [__name__, *(name for name in named if name and name != "gymnasium.core")]

    def rollout(self) -> Iterator[Any]:
        with closing(self.make_one()) as env:
            yield None
            env.action_space.seed(0)
            for episode in itertools.count():
                yield env.reset(seed=episode)[0]
                ended = False
                while not ended:
                    *outcome, info = env.step(env.action_space.sample())
                    ended = any(outcome[2:])
                    yield outcome, info.get("is_success")

    def scene(self, env: Any) -> Scene:
        from rlexp.envs.gym.scene import GymScene

        return GymScene(env, self.make_one)

    def _spec(self) -> gymnasium.envs.registration.EnvSpec:
        module, _, name = self.id.rpartition(":")
        if module := module or ("minigrid" if name.startswith(("MiniGrid-", "BabyAI-")) else ""):
            typed = f"env.id={self.id}"
            registers = r"(?m)^[^#\n]*\bregister\w*\("
            load_module(module, typed, registers, f"{typed} must name a module of tasks.")
        if name not in gymnasium.registry:
            versions = [k for k in gymnasium.registry if re.sub(r"-v\d+$", "", k) == name]
            advice = suggest(versions[-1] if versions else name, gymnasium.registry, max_listed=5)
            raise InputError(
                f"env.id={self.id} is not a registered Gymnasium id. {advice} For a task of your "
                f"own, name its module too: env.id=my_module:{name}"
            )
        return gymnasium.registry[name]

    def _wrappers(self) -> Iterator[tuple[type[gymnasium.Wrapper], dict[str, Any]]]:
        for wrapper in self.wrappers:
            options = {"_target_": wrapper} if isinstance(wrapper, str) else dict(wrapper)
            target = str(options.pop("_target_", ""))
            if "." not in target:
                raise InputError(
                    f"env.wrappers has {wrapper}. Name each as module.Class, such as "
                    "gymnasium.wrappers.TimeAwareObservation."
                )
            if target.rpartition(".")[2] in ("NormalizeObservation", "NormalizeReward"):
                raise InputError(
                    f"env.wrappers has {target}, whose statistics no checkpoint would keep. "
                    "Use agent.normalise_observations=true or agent.normalise_rewards=true."
                )
            yield load_class(target, gymnasium.Wrapper, "env.wrappers"), options


class RecordOwnReturn(gymnasium.Wrapper):
    """Sums an episode's rewards as the task pays them, below any wrapper that changes them."""

    own_return = 0.0

    def reset(self, **arguments: Any) -> Any:
        self.own_return = 0.0
        return self.env.reset(**arguments)

    def step(self, action: Any) -> Any:
        outcome = self.env.step(action)
        self.own_return += float(outcome[1])
        return outcome
