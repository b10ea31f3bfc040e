"""Records what a task's or an agent's own code reads."""

from collections.abc import Sequence
from pathlib import Path


def note_module(files: Sequence[Path], *, is_agents: bool) -> None:
    """A config names the module with these files."""
