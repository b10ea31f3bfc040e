"""What a task declares. Importing a task costs little; only `make_env` loads a simulator."""

from __future__ import annotations

import os
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
from gymnasium.spaces import Box, Discrete, Space
from pydantic import Field
from typing_extensions import Self

from rlexp.core.actions import ActionAdapter
from rlexp.core.commands import Command
from rlexp.core.errors import InputError, suggest
from rlexp.core.mirror import Mirror
from rlexp.core.settings import Count, NonNegative, Plugin, Settings, Share

if TYPE_CHECKING:
    from rlexp.core.scene import Scene
    from rlexp.core.sketches import Sketch

Policy = Callable[[np.ndarray], np.ndarray]
"""Maps a batch of observations to a batch of actions.

A policy with memory also has `reset(rows)`, and one that can be drawn has `state_values(obs)`.
"""
Columns = dict[str, np.ndarray]
MAX_INPUTS = 10_000_000
MASK = "action_mask"  # the name of the feature that has a 1 for each allowed action


def reset_policy(policy: Policy, rows: np.ndarray | None = None) -> None:
    """Tell `policy`, if it has memory, that episodes start in these rows, or in all."""
    if reset := getattr(policy, "reset", None):
        reset(rows)


class Player(NamedTuple):
    """A learnt policy that takes part in a task, and the settings that it learnt under."""

    policy: Policy
    task: Task


class Feature(NamedTuple):
    """A named run of columns in the observation."""

    name: str
    low: float = -np.inf
    high: float = np.inf
    size: int = 1
    kind: Literal["real", "integer", "one_hot", "pixels", "mask"] = "real"  # pixels: 0 to 255
    shape: tuple[int, ...] = ()  # of a picture or a grid: its height, width and channels


@dataclass(frozen=True)
class Interface:
    """All that an agent knows of a task: its features, side by side, and its actions."""

    features: tuple[Feature, ...]
    actions: Box | Discrete
    # A Gymnasium task's own observation space, of which a row of features is the flat form.
    native_space: Space | None = field(default=None, compare=False)
    # Turns `actions` into the task's own, where those have another form.
    native_actions: ActionAdapter | None = field(default=None, compare=False)

    @property
    def width(self) -> int:
        return sum(feature.size for feature in self.features)

    @property
    def observations(self) -> Box:
        sizes = [feature.size for feature in self.features]
        low = np.repeat([feature.low for feature in self.features], sizes)
        high = np.repeat([feature.high for feature in self.features], sizes)
        return Box(low.astype(np.float32), high.astype(np.float32))

    @cached_property
    def mask_columns(self) -> slice | None:
        """Where an observation says which actions are allowed, if the task masks any."""
        if not any(f.name == MASK and f.kind == "mask" for f in self.features):
            return None
        first, *_ = columns = self.columns([MASK]).tolist()
        return slice(first, first + len(columns))

    def masks(self, obs: np.ndarray) -> np.ndarray | None:
        """For each row, which actions are allowed; None if the task masks none.

        A row that allows nothing, as after an episode's last step, counts as allowing all.
        """
        if self.mask_columns is None:
            return None
        masks = obs[:, self.mask_columns] != 0
        return masks | ~masks.any(axis=1, keepdims=True)

    @property
    def action_adapter(self) -> ActionAdapter:
        return self.native_actions or ActionAdapter(self.actions)

    def feature(self, name: str) -> Feature:
        by_name = {feature.name: feature for feature in self.features}
        if name not in by_name:
            raise InputError(f"The task has no feature named {name}. {suggest(name, by_name)}")
        return by_name[name]

    def columns(self, names: Sequence[str] | None = None) -> np.ndarray:
        """Where the named features lie in an observation; by default all of them."""
        if names is None:
            return np.arange(self.width)
        ends = dict(zip(self.features, np.cumsum([f.size for f in self.features]), strict=True))
        chosen = map(self.feature, names)
        return np.concatenate([np.arange(ends[f] - f.size, ends[f]) for f in chosen])

    def column_owners(self) -> np.ndarray:
        """The name of the feature that each column belongs to."""
        return np.repeat([f.name for f in self.features], [f.size for f in self.features])

    def stacked(self, frames: int) -> Interface:
        """The present features, followed by those of each earlier frame."""
        if frames == 1:
            return self
        earlier = [
            feature._replace(name=f"{feature.name}_lag{lag}")
            for lag in range(1, frames)
            for feature in self.features
        ]
        return replace(self, features=(*self.features, *earlier), native_space=None)


class Metric(NamedTuple):
    """How tables present a column of episodes.csv."""

    label: str
    better: Literal["higher", "lower"] | None = None
    percent: bool = False


class Augmentation(Settings):
    probability: Share = 0.5
    """The share of training episodes that it applies to."""
    level: NonNegative = 0.0
    """Its strength is drawn evenly between the task's own level and this one."""


@dataclass(frozen=True)
class Suite:
    """A seeded set of evaluation episodes, the same for every agent."""

    name: str
    cases: tuple[str, ...]
    episodes: int  # per case
    trained_on: tuple[str, ...] = ()  # cases that training also uses
    options: Mapping[str, Any] = field(default_factory=dict)  # plain data, for `make_env`
    players: tuple[str, ...] = ()  # see `Task.players`
    is_itemised: bool = False  # its cases vary the same episodes, and each case is printed

    def with_episodes(self, episodes: int | None) -> Suite:
        return replace(self, episodes=episodes or self.episodes)


@dataclass(frozen=True)
class Setup:
    """What an experiment asks of `Task.make_env`."""

    num_envs: int
    reward: Mapping[str, float]
    aug: Mapping[str, Augmentation] = field(default_factory=dict)
    suite: Suite | None = None  # None while training
    players: dict[str, Player] = field(default_factory=dict)  # see `Task.players`
    cores: int = 1  # that it may use; results must not depend on them
    has_busy_learner: bool = False  # it learns while the task steps, so it needs one core itself


class Task(Plugin):
    """The `env` node of a config."""

    reward_terms: ClassVar[tuple[str, ...]]
    augmentations: ClassVar[tuple[str, ...]] = ()
    baselines: ClassVar[Mapping[str, str]] = {}  # name -> what tables must say about it
    metrics: ClassVar[Mapping[str, Metric]] = {
        "return": Metric("Return", "higher"),
        "length": Metric("Episode length"),
    }
    score_label: ClassVar[str] = "Return"
    test_settings: ClassVar[tuple[str, ...]] = ()  # dotted keys that do not affect training
    training_settings: ClassVar[tuple[str, ...]] = ()  # dotted keys that do not affect tests
    path_settings: ClassVar[tuple[str, ...]] = ()  # dotted keys that `data_digests` stands for
    reward_settings: ClassVar[tuple[str, ...]] = ()  # dotted keys that can change the reward
    packages: ClassVar[tuple[str, ...]] = ()  # installed ones whose version is part of the task
    sketched_suites: ClassVar[tuple[str, ...]] = ()  # those that `sketches` is called for
    commands: ClassVar[Mapping[str, Command]] = {}  # that it adds to `python -m rlexp`
    evaluation_batch: ClassVar[int] = 1024
    exists_once: ClassVar[bool] = False  # so training, validation and tests take turns on it
    # Columns of episodes.csv that tables show only where some episode has a value other than 0.
    rare_metrics: ClassVar[Mapping[str, Metric]] = {
        "success": Metric("Success", "higher", percent=True)
    }
    curves: ClassVar[Mapping[str, str]] = {}  # further columns of progress.csv to draw -> labels

    frame_stack: Annotated[Count, Field(le=64)] = 1
    """How many of the latest observations the agent sees at once."""

    @abstractmethod
    def frame_interface(self) -> Interface:
        """The features of a single frame, and the actions."""

    @abstractmethod
    def make_env(self, setup: Setup) -> Any:
        """A `BatchedEnv`. That class builds on this one, so it cannot be named here."""

    @abstractmethod
    def validation_suite(self) -> Suite:
        """The cases that pick the best checkpoint and steer searches."""

    @abstractmethod
    def test_suites(self) -> list[Suite]:
        """The cases that are only reported. Raises InputError for a bad file."""

    def optional_suites(self) -> dict[str, Callable[[], Suite]]:
        """The suites that are scored only if `suite=` names them."""
        return {"validation": self.validation_suite}

    def interface(self) -> Interface:
        interface = self.frame_interface().stacked(self.frame_stack)
        if interface.width > MAX_INPUTS:
            raise InputError(
                f"env={self.name} gives {interface.width:,} numbers in each observation, and the "
                f"limit is {MAX_INPUTS:,}. Make it smaller; a Discrete space gives one per value."
            )
        return interface

    def with_reward(self, weights: Mapping[str, Any]) -> Self:
        """The task under these reward weights, if its terms or metrics depend on them."""
        return self

    def as_trained(self, settings: Mapping[str, Any]) -> Self:
        """This task, for an agent that learnt under those `env` settings."""
        return self

    def probe(self) -> Iterator[dict[str, Any]] | None:
        """Tries the task briefly, and raises InputError for what would spoil a run.

        It yields defaults for the config. Those for `train` and `agent` are upper limits.
        """
        return None

    def mirror(self) -> Mirror | None:
        """If the task's mirror image is the task again, how to reflect what an agent handles."""
        return None

    def tuning(self) -> str:
        """Selects its files in tuned/, where its options call for different ones."""
        return self.name

    def tunings(self) -> tuple[str, str]:
        """`tuning` under its own name and under its family's."""
        own, family = (self.model_copy(update={"name": name}).tuning() for name in self.names())
        return own, family

    def score(self, episodes: Columns) -> np.ndarray:
        """What validation maximises, for each episode."""
        return episodes["return"]

    def check(self, aug: Mapping[str, Augmentation]) -> None:
        """Raise InputError for anything that would stop `make_env`."""

    def modules(self) -> list[str]:
        """The modules that the config names for it."""
        return [type(self).__module__]

    def rollout(self) -> Iterator[Any] | None:
        """Seeded random play without end: None once it is built, then the outcome of each step.

        rlexp's own tasks give no rollout, since their code and data decide all that they do.
        """
        return None if type(self).__module__.startswith("rlexp.") else self._random_play()

    def _random_play(self) -> Iterator[Any]:
        with closing(self.make_env(Setup(4, dict.fromkeys(self.reward_terms, 1.0)))) as env:
            yield None
            env.action_space.seed(0)
            yield env.reset(seed=0)[0]
            while True:
                yield env.step(env.action_space.sample())[:4], env.terms, env.success

    def data_digests(self) -> list[str]:
        """Digests of the files that only training and validation read."""
        return []

    def players(self) -> tuple[str, ...]:
        """Learnt policies that act inside the task, such as opponents.

        An absolute path names a saved run, and any other name stands for the agent itself.
        """
        return ()

    def saved_players(self) -> list[str]:
        return list(filter(os.path.isabs, self.players()))

    def hints(self) -> list[str]:
        """Lines to print with the results."""
        return []

    def cautions(self, means: Mapping[str, float | None]) -> list[str]:
        """Lines to print with a suite's results, given the means of its columns."""
        return []

    def export_notes(self, suites: Mapping[str, Mapping[str, float | None]]) -> list[str]:
        """Lines to print with an exported policy, given the means of its test suites."""
        return []

    def scene(self, env: Any) -> Scene:
        """Draws `env`, one of this task's own, for `watch` and `play`."""
        raise InputError(f"env={self.name} cannot be drawn. Give its class a `scene` method.")

    def sketches(self, suite: Suite, steps: Columns, policy: Policy) -> list[Sketch]:
        """Pictures for reports, from the recorded steps of a suite's first episodes."""
        return []

    def failure_sketches(self, suite: Suite, episodes: Columns) -> list[Sketch]:
        """Pictures of where episodes failed, from the rows of any suite's episodes.csv."""
        return []
