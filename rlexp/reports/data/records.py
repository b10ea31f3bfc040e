"""The summary and the config of one run or eval."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from rlexp.core.errors import InputError
from rlexp.core.inputs import Digests, portable, text_digest
from rlexp.core.text import dotted
from rlexp.experiment.folder import RunFolder
from rlexp.experiment.summary import Summary


@dataclass(eq=False)
class Record:
    folder: RunFolder
    summary: Summary
    status: str  # see `RunFolder.status`
    settings: dict[str, Any]  # its config, under dotted keys
    inputs: dict[str, Digests]  # of the `task` and of the `agent`, when it was trained
    has_episodes: bool = True  # whether episodes.csv can be read
    gaps: frozenset[tuple[str, str]] = frozenset()  # suites and metrics that some episodes lack

    @property
    def is_finished(self) -> bool:
        return self.status == "finished"

    @property
    def config_id(self) -> str:
        """Shared by the runs that differ only in their seeds, within one version of the inputs."""
        hashes = (key for key in self.inputs["task"] if key.startswith("hash:"))
        return self.summary.settings_digest or next(hashes)

    @property
    def task(self) -> str:
        """One env may stand for many tasks, which its `id` tells apart."""
        return " ".join(str(v) for k in ("env.name", "env.id") if (v := self.settings.get(k)))

    @property
    def is_scored_by_return(self) -> bool:
        return self.summary.validation.get("score") == self.summary.validation.get("return")

    @property
    def has_own_score(self) -> bool:
        """Whether its task is known to judge agents by something other than the return."""
        return "return" in self.summary.validation and not self.is_scored_by_return

    @property
    def reward_settings(self) -> dict[str, Any]:
        return self.settings_in("reward.", *self.summary.reward_settings)

    def settings_in(self, *prefixes: str) -> dict[str, Any]:
        return {key: value for key, value in self.settings.items() if key.startswith(prefixes)}


def read_record(folder: RunFolder) -> Record:
    if not folder.path.is_dir():
        raise InputError(f"{folder.path} was not started.")
    summary, config = folder.read_summary(), folder.read_config()
    settings = portable(config, Path(summary.working_folder)) if summary.working_folder else config
    inputs = _inputs(summary, config)
    record = Record(folder, summary, folder.status(summary), dotted(settings), inputs)
    if not record.task or "seed" not in record.settings:
        raise InputError(f"{folder.path / 'config.yaml'} is damaged: no env or no seed.")
    return record


def canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True, default=str)


def is_comparable(metric: str, records: Iterable[Record]) -> bool:
    """Returns are not, if the rewards differ."""
    return metric != "return" or len({canonical(each.reward_settings) for each in records}) <= 1


def common_folder(records: Iterable[Record]) -> Path:
    """The innermost folder that holds all their groups."""
    return Path(os.path.commonpath([record.folder.path.absolute().parent for record in records]))


def created(record: Record) -> datetime:
    return record.summary.created


def _inputs(summary: Summary, config: dict[str, Any]) -> dict[str, Digests]:
    """Format 1 has just two digests, so they stand in for its inputs."""
    if summary.inputs:
        return summary.inputs | {"task": summary.inputs["task"] | {"format:": "recorded"}}
    # Its digest of the task also covers the wrappers and the files that the settings name.
    named = [v for v in dotted({"env": config.get("env")}).values() if isinstance(v, str | list)]
    # Its hash tells that something differs under equal settings, but not whether it is the task.
    keys = ("env", "agent", "reward", "aug", "train", "init_from")
    settings = dotted({key: config.get(key) for key in keys})
    task = {
        "format:": "1",
        f"rules:{text_digest(ascii(named))}": summary.rules,
        f"hash:{text_digest(ascii(sorted(settings.items())))}": summary.hash,
    }
    return {"task": task, "agent": {}}
