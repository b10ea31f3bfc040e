"""The `minigrid` package's environments. Importing it takes half a second, so it is lazy."""

from importlib import import_module
from typing import Any

import gymnasium

from rlexp.core.errors import InputError, suggest


def make_native_env(task_id: str) -> Any:
    """The package's own environment, with no wrappers, and with no observations from its steps."""
    import_module("minigrid")  # registers its tasks
    known = [name for name in gymnasium.registry if name.startswith(("MiniGrid-", "BabyAI-"))]
    if task_id not in known:
        advice = suggest(task_id, known, max_listed=8)
        raise InputError(f"env.id={task_id}: the minigrid package has no such task. {advice}")
    try:
        native: Any = gymnasium.make(task_id, disable_env_checker=True).unwrapped
    except (gymnasium.error.DependencyNotInstalled, ImportError) as error:
        raise InputError(f"env.id={task_id} cannot be made: {error}") from error
    native.gen_obs = dict  # building the view costs ten times the move
    return native
