"""What a game for two players adds to a task."""

from abc import abstractmethod
from collections.abc import Mapping
from contextvars import ContextVar
from typing import ClassVar

from rlexp.core.commands import Command
from rlexp.core.errors import InputError
from rlexp.core.task import Augmentation, Suite, Task

# Opponents that learn, but are no saved run: the agent itself, and the other agent of a duel.
SELF, RIVAL = "self", "rival"

in_duel = ContextVar("in_duel", default=False)


class TwoPlayerGame(Task):
    commands: ClassVar = {
        "play": Command("rlexp.games.play", "play Pong in a window, between any two players"),
        "duel": Command("rlexp.games.duel", "let two agents learn a game against each other"),
        "tournament": Command(
            "rlexp.games.tournament", "hold a round robin, with ratings", follows_sweeps=True
        ),
    }

    @abstractmethod
    def match(self, opponent: str) -> Suite:
        """Games against a baseline or a run. Their metrics must include `draw` and `loss`."""

    def check(self, aug: Mapping[str, Augmentation]) -> None:
        if RIVAL in self.players() and not in_duel.get():
            raise InputError(f"There is a {RIVAL} only in a duel: python -m rlexp duel q dqn")
