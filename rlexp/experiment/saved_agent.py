"""A saved agent, opened from its run. The run may have been moved, and may come from anyone."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from rlexp.core.agent import Tree
from rlexp.core.archive import load_tree
from rlexp.core.errors import InputError
from rlexp.core.task import Player, Policy, Task
from rlexp.core.trust import distrust
from rlexp.experiment.config import RunConfig, build_config
from rlexp.experiment.folder import RunFolder, find_run


@dataclass(frozen=True)
class SavedAgent:
    folder: RunFolder
    config: RunConfig
    weights: Tree
    steps: int

    @classmethod
    def open(cls, run: str | Path, checkpoint: Literal["best", "last"] = "best") -> SavedAgent:
        folder = find_run(run)
        tree = stored_tree(folder)
        saved = load_tree(folder.saved_agent(checkpoint))
        config = build_config(tree)
        agent = config.agent.as_trained(saved["weights"], config.env)
        config = config.model_copy(update={"agent": agent})
        return cls(folder, config, saved["weights"], saved["steps"])

    @property
    def title(self) -> str:
        return f"{self.folder.read_summary().label} seed={self.config.seed}"

    def policy(self) -> Policy:
        return self.config.agent.policy(self.weights, self.config.env.interface())

    def check_fits(self, task: Task) -> None:
        """Raise InputError unless the agent can act in `task`."""
        learnt, offered = self.config.env.interface(), task.interface()
        layouts = [[(f.name, f.size) for f in side.features] for side in (learnt, offered)]
        same_inputs = layouts[0] == layouts[1] or not self.config.agent.learns
        if not same_inputs or learnt.actions != offered.actions:
            raise InputError(
                f"The agent in {self.folder.path} learnt from {learnt.width} inputs of "
                f"env={self.config.env.name}, which differ from these {offered.width} of "
                f"env={task.name}, or its actions do. Keep the run's observation and actions."
            )

    def check_starts(self, config: RunConfig) -> None:
        """Raise InputError unless training under `config` can go on from this agent."""
        theirs, ours = self.config.agent, config.agent
        if not isinstance(ours, type(theirs)) or not ours.learns:
            raise InputError(
                f"init_from holds agent={theirs.name}, which cannot start agent={ours.name}. "
                "Use the same kind of agent or a subclass of it, and one that learns."
            )
        for key in theirs.shape_settings:
            if getattr(theirs, key) != getattr(ours, key):
                raise InputError(
                    f"init_from has agent.{key}={getattr(theirs, key)}, and this run has "
                    f"{getattr(ours, key)}. Make them the same."
                )
        self.check_fits(config.env)


def stored_tree(folder: RunFolder) -> dict[str, Any]:
    """The run's config, ready for `build_config`, with the task's paths as they are now."""
    folder.read_summary()  # refuses a newer format
    distrust(folder.path)
    tree = folder.read_config()
    places = [*folder.path.resolve().parents, Path.cwd()]
    return tree | {"env": _relocated(tree.get("env"), places)}


def _relocated(value: Any, places: list[Path]) -> Any:
    """A path that no longer exists is looked for under `places`, by its longest suffix."""
    if isinstance(value, dict):
        return {key: _relocated(item, places) for key, item in value.items()}
    if isinstance(value, list):
        return [_relocated(item, places) for item in value]
    with suppress(OSError, ValueError):  # text that can be no path
        if isinstance(value, str) and (path := Path(value)).is_absolute() and not path.exists():
            ends = (Path(*path.parts[start:]) for start in range(1, len(path.parts)))
            options = (place / end for end in ends for place in places if place != place.parent)
            return str(next(filter(Path.exists, options), value))
    return value


def load_players(names: Iterable[str], task: Task, own: Policy | None) -> dict[str, Player]:
    """The players that a task asks for: saved runs, and `own` for the agent itself."""
    players = {}
    for name in names:
        if Path(name).is_absolute():
            saved = SavedAgent.open(name)
            saved.check_fits(task)
            players[name] = Player(saved.policy(), saved.config.env)
        elif own is not None:
            players[name] = Player(own, task)
    return players
