"""How a task adds a command of its own to `python -m rlexp`."""

from typing import NamedTuple, Protocol, TypeVar

from rlexp.core.settings import Settings

Options = TypeVar("Options", bound=Settings)


class Command(NamedTuple):
    module: str  # it has `run(arguments)`, which may return an exit status
    summary: str  # for --help
    follows_sweeps: bool = False  # then an experiment may name it, and it has `after_sweep`


class Arguments(Protocol):
    """What follows the command's name."""

    @property
    def words(self) -> list[str]:
        """The arguments that are not of the form `key=value`."""

    def options(self, model: type[Options], usage: str) -> Options:
        """The checked `key=value` arguments. With --help, prints `usage` and them, and exits."""
