"""The typed config of one run."""

import importlib
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, Field, SerializeAsAny
from pydantic_core import to_jsonable_python

from rlexp.core.agent import Agent
from rlexp.core.errors import InputError, suggest
from rlexp.core.limits import usable_memory_bytes
from rlexp.core.plugins import load_class
from rlexp.core.settings import Count, Number, Plugin, Settings, Share, Whole, absolute
from rlexp.core.task import Augmentation, Suite, Task
from rlexp.core.validation import validate

AbsolutePath = Annotated[str, AfterValidator(absolute)]
MAX_EPISODES = 10_000_000
_OBSERVATION_COPIES = 4  # that stepping a batch makes
Name = Annotated[str, Field(min_length=1, max_length=100)]


class Train(Settings):
    steps: Count = 100_000
    """The training budget, in steps of all parallel environments together, such as 3e6."""
    validations: Annotated[Count, Field(le=1000)] = 20
    """How many times during training the agent is scored on the validation episodes."""
    checkpoint_s: Annotated[Number, Field(ge=0)] = 55.0
    """Seconds between the checkpoints from which a stopped run resumes."""


class RunConfig(Settings):
    synonyms: ClassVar = {
        **dict.fromkeys(("total_timesteps", "n_timesteps", "steps"), "Use train.steps."),
        **dict.fromkeys(("n_envs", "num_envs"), "Use agent.num_envs."),
    }

    env: SerializeAsAny[Task]
    agent: SerializeAsAny[Agent]
    reward: dict[str, Number] = Field(default_factory=dict)
    aug: dict[str, Augmentation] = Field(default_factory=dict)
    train: Train = Train()
    seed: Whole = 0
    """The seed of everything that is random in training."""
    init_from: AbsolutePath | None = None
    """A run whose best agent trains on; or a group, of which each seed goes on from its own run."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """The device that trains the networks; auto takes a GPU only for large ones."""

    suite: str | tuple[str, ...] | None = None
    """The test suites to score; null for all."""
    episodes: Annotated[Count, Field(le=1_000_000)] | None = None
    """The number of test episodes for each case, such as a track; null for the task's own."""
    epsilon: Share = 0.0
    """The share of test actions that are replaced by random ones."""
    test_seed: Whole = 0
    """The seed of the test episodes, which are the same for every agent."""

    root: str = "runs"
    """The folder that holds all studies. Runs go under <root>/<name>/."""
    name: Name | None = None
    """The name of the study's folder; null for the experiment's name, or else the env's."""
    variant: Name | None = None
    """The only one of an experiment's variants to run; null for all."""
    baseline: Name | None = None
    """The variant of an experiment that the report compares the others with."""

    def dump(self) -> dict[str, Any]:
        """As YAML can hold it. JSON would lose infinity, and turn the key 0 into "0"."""
        return plain(self.model_dump(by_alias=True))

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process builds it anew, and so reads and records the task's files itself."""
        return build_config, (self.dump(),)

    def chosen_suites(self) -> list[Suite]:
        """The test suites as this config asks for them; the optional ones only by name."""
        suites = {suite.name: suite for suite in self.env.test_suites()}
        names = (self.suite,) if isinstance(self.suite, str) else self.suite or tuple(suites)
        optional = self.env.optional_suites()
        suites |= {name: make() for name, make in optional.items() if name in names}
        for name in names:
            if name not in suites:
                advice = " ".join([suggest(name, [*suites | optional]), *self.env.hints()])
                raise InputError(f"suite={name}: this run has no such suite. {advice}")
        chosen = [suites[name].with_episodes(self.episodes) for name in dict.fromkeys(names)]
        if (total := sum(len(suite.cases) * suite.episodes for suite in chosen)) > MAX_EPISODES:
            raise InputError(
                f"The test suites hold {total:,} episodes, and the limit is {MAX_EPISODES:,}. "
                "Lower episodes=, or choose one with suite=."
            )
        return chosen

    def check_reward_weights(self) -> None:
        if unweighted := [term for term in self.env.reward_terms if term not in self.reward]:
            raise InputError(
                f"env={self.env.name} has no weight for reward.{unweighted[0]}. Give it one, 0 to "
                f"switch it off, or give every term a weight in reward/{self.env.name}.yaml."
            )

    def check_training(self) -> None:
        """Raise InputError for anything that would stop training."""
        self.check_reward_weights()
        self.env.check(self.aug)
        self.agent.check(self.env)
        if self.env.exists_once and self.agent.num_envs > 1:
            raise InputError(
                f"env.copies=1 allows one environment, but agent.num_envs={self.agent.num_envs}. "
                "Leave that key out."
            )
        needed, present = self.memory_bytes(), usable_memory_bytes()
        if needed > present:
            raise InputError(
                f"agent={self.agent.name} needs {needed / 1e9:,.1f} GB for its networks, tables, "
                f"buffers and environments, and {present / 1e9:.1f} GB is all there is here. "
                "Make them smaller."
            )
        if self.device == "cuda" and not importlib.import_module("torch").cuda.is_available():
            raise InputError("device=cuda: torch finds no CUDA device here. Use device=cpu.")

    def memory_bytes(self) -> int:
        interface = self.env.interface()
        observations = _OBSERVATION_COPIES * 4 * interface.width * self.agent.num_envs
        return observations + self.agent.memory_bytes(interface, self.train.steps)


def plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    is_plain = type(value) in (str, int, float, bool, type(None))
    return value if is_plain else to_jsonable_python(value)


def build_config(tree: Mapping[str, Any]) -> RunConfig:
    """Check a composed or stored config, and give it its types."""
    task, agent = build_plugin(Task, tree, "env"), build_plugin(Agent, tree, "agent")
    config = validate(RunConfig, {**tree, "env": task, "agent": agent})
    config = config.model_copy(update={"env": (task := task.with_reward(config.reward))})
    for kind, given, known in (
        ("reward term", config.reward, task.reward_terms),
        ("augmentation", config.aug, task.augmentations),
    ):
        for name in given:
            if name not in known:
                raise InputError(f"env={task.name} has no {kind} {name}. {suggest(name, known)}")
    return config


def build_plugin[P: Plugin](base: type[P], tree: Mapping[str, Any], key: str) -> P:
    found = plugin_class(base, tree, key)
    return validate(found, tree[key], key, owner=f"{key}={tree[key].get('name')}")


def plugin_class[P: Plugin](base: type[P], tree: Mapping[str, Any], key: str) -> type[P]:
    node = tree.get(key)
    target = node.get("_target_") if isinstance(node, dict) else None
    if key in tree and not isinstance(node, dict):
        raise InputError(f"A file chooses the {key} by `defaults: [override /{key}: NAME]`.")
    if not isinstance(node, dict) or not isinstance(target, str) or "." not in target.strip("."):
        raise InputError(
            f"The {key} file needs `_target_: module.Class`, or a `defaults` list that extends "
            f"another {key}. A --config-name file can start with `defaults: [config, _self_]`."
        )
    found = load_class(target, base, f"{key}._target_")
    if missing := sorted(found.__abstractmethods__):
        raise InputError(f"{key}._target_={target} must define {', '.join(missing)}.")
    return found
