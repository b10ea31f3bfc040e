"""The commands: those of every task, and those that a task brings."""

from collections.abc import Iterator
from contextlib import suppress

from rlexp.config.search_path import SearchPath
from rlexp.core.commands import Command
from rlexp.core.errors import InputError, suggest
from rlexp.core.plugins import load_class
from rlexp.core.task import Task

_GENERAL = {
    "eval": Command("rlexp.cli.evaluate", "score a saved agent again, in other conditions too"),
    "report": Command("rlexp.cli.report", "write CSV, LaTeX, figures and one HTML page"),
    "runs": Command("rlexp.cli.runs", "list runs, describe one, or merge two versions"),
    "watch": Command("rlexp.cli.watch", "show a saved agent in a window, or as a video"),
    "export": Command("rlexp.cli.export", "write an agent for ONNX or Stable-Baselines3"),
}


def all_commands(files: SearchPath) -> Iterator[tuple[str, Command]]:
    """Lazy, so that finding a general command imports no task."""
    yield from _GENERAL.items()
    for option in files.options("env"):
        with suppress(InputError):  # a broken task is named when it is used
            file = files.loader.repository.load_config(f"env/{option}")
            if file and "_target_" in file.config:
                yield from load_class(file.config["_target_"], Task, "env").commands.items()


def find_command(name: str, files: SearchPath) -> Command:
    if found := next((command for key, command in all_commands(files) if key == name), None):
        return found
    advice = suggest(name, dict(all_commands(files)))
    raise InputError(f"There is no command {name}. {advice} Options are key=value.")
