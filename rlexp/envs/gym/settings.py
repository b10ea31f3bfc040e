"""The options of a Gymnasium task, and how they make one copy of it."""

import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import closing
from copy import deepcopy
from functools import cached_property, partial
from typing import Annotated, Any, Literal, Self

import gymnasium
from gymnasium.envs.registration import EnvSpec
from pydantic import AfterValidator, Field

from rlexp.core.errors import InputError, import_extra, suggest
from rlexp.core.plugins import describe, load_class, load_module
from rlexp.core.settings import Count
from rlexp.core.task import Task
from rlexp.core.undo import files_restored
from rlexp.envs.gym.seeding import TRUSTED_PACKAGES, GlobalGenerators, Seeded, is_foreign, layers
from rlexp.envs.gym.sole_copy import borrow
from rlexp.envs.gym.spaces import SpaceAdapter

# The names in episodes.csv and progress.csv that a key of `info` cannot take.
_OWN_COLUMNS = {"suite", "case", "episode", "return", "length", "success", "own_return", "cut"}
_OWN_COLUMNS |= {"score", "steps"}
_FORMER_MASK_WRAPPER = "rlexp.agents.stock.masks.ObserveActionMask"  # stored runs name it


def _without_own_columns(info: dict[str, Any]) -> dict[str, Any]:
    for key in info.keys() & _OWN_COLUMNS:
        raise ValueError(f"rlexp has a column {key} of its own, so give that key another name")
    return info


class GymSettings(Task):
    id: str
    """Gymnasium id, such as CartPole-v1; for your own, my_module:MyEnv-v0 or my_module:MyClass."""
    kwargs: dict[str, Any] = Field(default_factory=dict)
    """Keyword arguments for the environment, as in env.kwargs.is_slippery=false."""
    wrappers: tuple[str | dict[str, Any], ...] = ()
    """Wrappers, innermost first; each is module.Class or {_target_: module.Class, name: value}."""
    info: Annotated[
        dict[str, Literal["sum", "last", "mean", "max"]], AfterValidator(_without_own_columns)
    ] = Field(default_factory=dict)
    """Numbers from the task's info to report, as in env.info.x_position=last; or sum, mean, max."""
    max_steps: Count | None = None
    """Step limit of an episode; null for the task's own."""
    give_up_steps: Count = 10_000
    """Steps after which rlexp cuts an episode that has no limit. Results count the cut ones."""
    validation_episodes: Annotated[Count, Field(le=1_000_000)] = 20
    """Number of episodes in each validation."""
    copies: Literal[1] | None = None
    """1 if the task can exist only once, as a robot or a simulator on a port; null for no limit."""
    action_masks: bool = False
    """Take only the actions that the task's mask allows; true by default if it gives one."""
    checks: bool = True
    """Try the task before training, and refuse it if it would spoil the run."""

    _reward: dict[str, Any] = {}  # noqa: RUF012  # pydantic copies it

    def with_reward(self, weights: Mapping[str, Any]) -> Self:
        task = self.model_copy()
        task._reward = dict(weights)
        return task

    @property
    def reward_terms(self) -> tuple[str, ...]:  # type: ignore[override]
        """The task's own reward, and the keys of its `info` that have a weight."""
        return ("native", *sorted(map(str, self._reward.keys() - {"native"})))

    @property
    def changes_reward(self) -> bool:
        is_weighted = len(self.reward_terms) > 1 or self._reward.get("native", 1) != 1
        return is_weighted or bool(self.wrappers)

    @property
    def exists_once(self) -> bool:  # type: ignore[override]
        return self.copies == 1

    @property
    def step_limit(self) -> int | None:
        """The time limit that the user or the task's registration gives."""
        given = self.max_steps or self.kwargs.get("max_episode_steps")
        return given or self.spec().max_episode_steps

    @cached_property
    def adapter(self) -> SpaceAdapter:
        masks = self.action_masks or _FORMER_MASK_WRAPPER in self.wrappers
        with files_restored(), closing(self.make_one()) as env:
            spaces = env.observation_space, env.action_space
            return SpaceAdapter(self.id, *spaces, lambda: env.reset(seed=0)[0], masks=masks)

    def make_one(self, **extra: Any) -> gymnasium.Env:
        """A single environment, as the user specified it."""
        if self.exists_once:
            return borrow(repr((self.model_dump(), extra)), partial(self._build, extra))
        return self._build(extra)

    def spec(self) -> EnvSpec:
        module, _, name = self.id.rpartition(":")
        if name.startswith("MinAtar/") and name not in gymnasium.registry:
            import_extra("minatar.gym", "tasks").register_envs()
        if module := module or ("minigrid" if name.startswith(("MiniGrid-", "BabyAI-")) else ""):
            typed = f"env.id={self.id}"
            holds_it = rf"(?m)^[^#\n]*\bregister\w*\(|^class\s+{re.escape(name)}\s*\("
            loaded = load_module(module, typed, holds_it, f"{typed} must name a module of tasks.")
            kind = getattr(loaded, name, None)
            if name not in gymnasium.registry and isinstance(kind, type):
                if not issubclass(kind, gymnasium.Env):
                    raise InputError(f"{typed} must be a subclass of gymnasium.Env.")
                return EnvSpec(name, entry_point=self.id)
        if name not in gymnasium.registry:
            versions = [k for k in gymnasium.registry if re.sub(r"-v\d+$", "", k) == name]
            advice = suggest(versions[-1] if versions else name, gymnasium.registry, max_listed=5)
            raise InputError(
                f"env.id={self.id} is not a registered Gymnasium id. {advice} Name a task of your "
                "own after its module and a colon: env.id=my_module:MyEnv for a class in "
                "my_module.py, or my_module:MyEnv-v0 for an id that it registers."
            )
        return gymnasium.registry[name]

    def wrapper_classes(self) -> Iterator[tuple[type[gymnasium.Wrapper], dict[str, Any]]]:
        for wrapper in (each for each in self.wrappers if each != _FORMER_MASK_WRAPPER):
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

    def _build(self, extra: dict[str, Any]) -> gymnasium.Env:
        spec, wrappers, generators = self.spec(), list(self.wrapper_classes()), GlobalGenerators()
        limit: dict[str, Any] = {"max_episode_steps": self.step_limit or self.give_up_steps}
        arguments: dict[str, Any] = (
            {"disable_env_checker": True} | deepcopy(self.kwargs) | limit | extra
        )
        try:
            with generators, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                generators.seed(0)  # so that every copy is built alike
                env: gymnasium.Env = RecordOwnReturn(gymnasium.make(spec, **arguments))
                for wrapper, options in wrappers:
                    env = wrapper(env, **deepcopy(options))
            is_stock = str(spec.entry_point).startswith(TRUSTED_PACKAGES)
            is_stock = is_stock and not any(map(is_foreign, layers(env)))
            return env if is_stock else Seeded(env, generators)
        except InputError:
            raise
        except gymnasium.error.DependencyNotInstalled as error:
            raise InputError(
                f"env.id={self.id} cannot be made: {describe(error)}. For MuJoCo and Box2D, run "
                'in the rlexp checkout: pip install ".[tasks]"'
            ) from error
        except (Exception, SystemExit) as error:  # whatever the task's constructor raises
            raise InputError(
                f"env.id={self.id} cannot be made: {describe(error)}. "
                "Check env.id, env.kwargs and env.wrappers."
            ) from error


class RecordOwnReturn(gymnasium.Wrapper):
    """Sums an episode's rewards and steps, below any wrapper that changes or skips them."""

    own_return, own_steps = 0.0, 0

    def reset(self, **arguments: Any) -> Any:
        self.own_return, self.own_steps = 0.0, 0
        return self.env.reset(**arguments)

    def step(self, action: Any) -> Any:
        outcome = self.env.step(action)
        reward: Any = outcome[1]
        self.own_steps += 1
        self.own_return += reward.item() if hasattr(reward, "item") else reward
        return outcome
