"""Two agents that learn against each other, in rounds, and leave a run each."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rlexp.core.errors import InputError
from rlexp.core.sources import syntax_digest
from rlexp.core.task import Player
from rlexp.experiment.identity import digest
from rlexp.experiment.jobs import Job, TrainJob
from rlexp.experiment.progress import Clock, Interrupted, Progress, Stop
from rlexp.experiment.run_log import RunLog
from rlexp.games.task import RIVAL

_TRAINED = ("finished", "to score")


@dataclass(eq=False)
class Duellist(TrainJob):
    """One side of a duel. Once `train_together` has trained it, it is scored as any run is."""

    def bind(self, sides: Sequence["Duellist"], rounds: int) -> None:
        """Make its identity cover the other side too."""
        planned = [side._as_planned for side in sides]
        place = list(sides).index(self)
        self.settings_digest = digest([[settings for settings, _ in planned], place, rounds])
        rivals_code = planned[1 - place][1]["agent"]
        turns = {"rlexp:duel": digest(syntax_digest(Path(__file__)))}
        self.inputs = self.inputs | {"agent": rivals_code | self.inputs["agent"] | turns}


def train_together(
    sides: Sequence[Duellist], rounds: int, notify: Callable[[Job, Progress], None]
) -> None:
    """In each round, one side and then the other learns while its rival stands still.

    A turn ends with a checkpoint, so the two checkpoints always fit together.
    """
    from rlexp.core.streams import stream_key
    from rlexp.experiment.training import Trainer

    with ExitStack() as stack:
        folders = [side.claim_folder() for side in sides]
        for folder in folders:
            stack.enter_context(folder.lock)
        if _is_trained(sides):
            return
        stop, trainers = Stop(), list[Trainer]()
        logs = {side: RunLog(side, side.folder, Clock()) for side in sides}
        for side, folder in zip(sides, folders, strict=True):
            logs[side].begin()
            # Both configs have one seed, yet two agents of one kind must start apart.
            seed = stream_key("side", 1, side.config.seed) % 2**32 if trainers else None
            trainer = Trainer(side.config, folder, logs[side].clock, seed=seed)
            trainers.append(stack.enter_context(closing(trainer)))
        stack.enter_context(stop.on_signals())
        for number in range(1, rounds + 1):
            for side, learner, rival in zip(sides, trainers, reversed(trainers), strict=True):
                turn_ends_at = side.config.train.steps * number // rounds
                if learner.env.steps < turn_ends_at:
                    policy = rival.config.agent.policy(rival.learner.weights(), rival.env.interface)
                    learner.env.setup.players[RIVAL] = Player(policy, rival.config.env)
                    learner.train(partial(notify, side), stop, turn_ends_at, logs[side].checkpoint)
                if stop.requested:
                    raise Interrupted


def _is_trained(sides: Sequence[Duellist]) -> bool:
    done = [side for side in sides if side.status() in _TRAINED]
    for side in sides:
        if done and side not in done and not side.folder.checkpoint("resume").is_file():
            raise InputError(
                f"One side of this duel is gone, and cannot be trained alone. Move or delete "
                f"{done[0].folder.path} to play the duel again."
            )
    return bool(done)
