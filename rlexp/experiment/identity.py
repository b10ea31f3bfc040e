"""The hashes that say whether a stored result is the one being asked for."""

import hashlib
import json
from typing import Any

from rlexp.core.sources import code_digest
from rlexp.core.task import RIVAL, SELF, Suite
from rlexp.core.text import dotted
from rlexp.experiment.config import RunConfig
from rlexp.experiment.folder import find_run


def digest(value: Any, length: int = 10) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:length]


def run_hash(config: RunConfig) -> str:
    """Covers all that decides the trained agent, but for the seed."""
    task, tree = config.env, config.dump()
    settings = dotted({key: tree[key] for key in ("env", "agent", "reward", "aug", "train")})
    left_out = [f"env.{key}" for key in (*task.test_settings, *task.path_settings)]
    for key in (*left_out, "train.checkpoint_s"):
        settings.pop(key, None)
    return digest(
        {
            "settings": settings,
            "data": task.data_digests(),
            "start": config.init_from and _player_digest(config.init_from),
            "players": [_player_digest(player) for player in task.players()],
            "code": [code_digest(*task.modules()), code_digest(type(config.agent).__module__)],
        }
    )


def suite_key(config: RunConfig, suite: Suite) -> str:
    """Covers all that decides a suite's results, but for the agent."""
    players = [_player_digest(player) for player in suite.players]
    definition = [suite.cases, suite.episodes, dict(suite.options), players]
    return digest([*definition, config.epsilon, config.test_seed])


def _player_digest(player: str) -> str:
    if player in (SELF, RIVAL):
        return player
    with find_run(player).saved_agent().open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
