"""The `minigrid` package's environments. It takes half a second to import, so only on demand."""

from importlib import import_module
from typing import Any

import gymnasium

from rlexp.core.errors import InputError, suggest


def make_package(task_id: str) -> Any:
    """The bare environment, without Gymnasium's checking wrappers."""
    import_module("minigrid")  # registers its tasks
    known = [name for name in gymnasium.registry if name.startswith(("MiniGrid-", "BabyAI-"))]
    if task_id not in known:
        advice = suggest(task_id, known, most_listed=8)
        raise InputError(f"env.id={task_id}: the minigrid package has no such task. {advice}")
    try:
        return gymnasium.make(task_id, disable_env_checker=True).unwrapped
    except (gymnasium.error.DependencyNotInstalled, ImportError) as error:
        raise InputError(f"env.id={task_id} cannot be made: {error}") from error
