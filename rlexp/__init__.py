"""rlexp: reinforcement-learning studies in minutes, with numbers you can defend.

Importing it registers its tasks with Gymnasium. The functions below load on first use.
"""

# ruff: noqa: E402
from rlexp.core.trust import drop_runs_from_path

drop_runs_from_path()

from importlib import import_module
from typing import Any

import gymnasium

_HOMES = {
    "load_agent": "rlexp.experiment.loaded_agent",
    "load_results": "rlexp.reports.results",
    "make_env": "rlexp.cli.api",
    "make_vec": "rlexp.cli.api",
}
_GYMNASIUM_IDS = {"FSRacing": "fsracing", "Pong": "pong", "MiniGrid": "minigrid", "Maze": "maze"}

for _title, _env in _GYMNASIUM_IDS.items():
    gymnasium.register(
        f"rlexp/{_title}-v0",
        entry_point="rlexp.cli.api:make_env",
        vector_entry_point="rlexp.cli.api:make_vec",
        kwargs={"env": _env},
    )


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rlexp' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)
