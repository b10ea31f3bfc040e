"""`duel`: two agents learn against each other in rounds, and leave a run each."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Annotated

from pydantic import Field

from rlexp.cli.arguments import CommandLine, split_options
from rlexp.cli.launching.execution import list_jobs, print_changes, print_job
from rlexp.cli.views.terminal import Display
from rlexp.config.composer import Composer
from rlexp.config.overrides import Override, parse_single
from rlexp.config.planning import command_line, is_labelled, label_of, run_config
from rlexp.core.errors import InputError
from rlexp.core.settings import Count, Settings
from rlexp.core.sources import syntax_digest
from rlexp.core.task import Player
from rlexp.experiment.catalogue import Catalogue
from rlexp.experiment.identity import digest
from rlexp.experiment.jobs import TrainJob
from rlexp.experiment.loggers.process import LoggerProcess
from rlexp.experiment.loggers.settings import build_logger
from rlexp.experiment.progress import Interrupted, Stop
from rlexp.experiment.provenance import RunLog
from rlexp.games.task import RIVAL, in_duel
from rlexp.games.tournament import TournamentOptions, hold_tournament

USAGE = """\
python -m rlexp duel AGENT AGENT [overrides]      two agents learn against each other

  python -m rlexp duel q dqn
  python -m rlexp duel q q rounds=50 second.agent.gamma=0.9 'env.opponent=[rival,strong]'

It starts from env=pong env.opponent=rival. An override applies to both sides, or with the prefix
first. or second. to one. Each side leaves a run of its own.
"""
_SIDES = ("first", "second")
_START = (Override("env", "pong"), Override("env.opponent", RIVAL))


class Options(Settings):
    rounds: Annotated[Count, Field(le=10_000)] = 20
    """The number of rounds. In each, both sides in turn spend a share of their train.steps."""
    dry_run: bool = False
    """Check and list the two runs, and train neither."""


class DuelJob(TrainJob):
    """One side of a duel. Once `_train_together` has trained it, it is scored as any run is."""

    def bind(self, sides: Sequence[DuelJob], rounds: int) -> None:
        """Make its identity cover the other side too."""
        planned = [side._as_planned for side in sides]
        place = list(sides).index(self)
        self.settings_digest = digest([[settings for settings, _ in planned], place, rounds])
        rivals_code = planned[1 - place][1]["agent"]
        turns = {"rlexp:duel": digest(syntax_digest(Path(__file__)))}
        self.inputs = self.inputs | {"agent": rivals_code | self.inputs["agent"] | turns}


def run(arguments: CommandLine) -> int:
    arguments.help_if_asked(USAGE, Options)
    composer, agents = arguments.composer, arguments.words
    if len(agents) != 2:
        raise InputError("duel takes two agents, as in: python -m rlexp duel q dqn")
    typed = [parse_single(text) for text in arguments.assignments]
    options, _ = split_options(typed, Options)
    catalogue = Catalogue()
    in_duel.set(True)
    sides = [_plan(composer, catalogue, agents, place, typed) for place in range(2)]
    if sides[0].config.seed != sides[1].config.seed:
        raise InputError("A duel has one seed. Give seed= with no prefix.")
    for side in sides:
        side.bind(sides, options.rounds)
        side.place(catalogue)
    print_changes(sides)
    if options.dry_run:
        return list_jobs(sides, [])

    from rlexp.experiment.run import execute  # slow, and planning does not need it

    with LoggerProcess(sides):
        with Display(2) as display:
            _train_together(sides, options.rounds, display)
        for side in sides:
            execute(side, lambda progress: None, Stop())
            print(f"\n{side.title}", end="")
            print_job(side)
    hold_tournament(composer, [str(side.folder.path) for side in sides], TournamentOptions())
    return 0


def _plan(
    composer: Composer, catalogue: Catalogue, agents: list[str], place: int, typed: list[Override]
) -> DuelJob:
    own, other = f"{_SIDES[place]}.", f"{_SIDES[1 - place]}."
    changes = [
        o._replace(key=o.key.removeprefix(own))
        for o in sorted(typed, key=lambda o: o.key.startswith(own))
        if o.key not in Options.model_fields and not o.key.startswith(other)
    ]
    composition = composer.compose([*_START, Override("agent", agents[place]), *changes])
    config = run_config(composition.tree)
    if not config.agent.learns:
        raise InputError(
            f"agent={config.agent.name} does not learn. To train against it, leave out duel and "
            f"give env.opponent={config.agent.name}."
        )
    if RIVAL not in config.env.players():
        raise InputError(f"In a duel, env.opponent must be {RIVAL} or a list that holds it.")
    words = [agents[place], "against", agents[1 - place], _SIDES[place]]
    words += [label_of(o) for o in changes if is_labelled(o, config)]
    words += [label_of(o) for o in typed if o.key == "rounds"]
    command = command_line(composer, ["duel", *agents], typed)
    label, yaml_files = " ".join(words), composer.files.own_files()
    own_job = (config, label, command, composition.choices, catalogue)
    logger = build_logger(composition.tree.get("logger"))
    return DuelJob(*own_job, yaml_files=yaml_files, logger=logger)


def _train_together(sides: Sequence[DuelJob], rounds: int, display: Display) -> None:
    """In each round, one side and then the other learns while its rival's policy is frozen.

    A turn ends with a checkpoint, so the two checkpoints always fit together.
    """
    from rlexp.core.streams import stream_key
    from rlexp.experiment.training import Trainer

    with ExitStack() as stack:
        for side in sides:
            display.started(side)
            stack.enter_context(side.claim_folder().lock)
        if _is_trained(sides):
            return
        stop, trainers = Stop(), list[Trainer]()
        logs = {side: RunLog(side) for side in sides}
        for side, log in logs.items():
            log.begin()
            # Both configs have one seed, yet two agents of one kind must start apart.
            seed = stream_key("side", 1, side.config.seed) % 2**32 if trainers else None
            trainer = Trainer(side.config, log.folder, log.clock, seed=seed)
            trainers.append(stack.enter_context(closing(trainer)))
        stack.enter_context(stop.on_signals())
        for number in range(1, rounds + 1):
            for side, learner, rival in zip(sides, trainers, reversed(trainers), strict=True):
                turn_ends_at = side.config.train.steps * number // rounds
                if learner.env.steps < turn_ends_at:
                    policy = rival.config.agent.policy(rival.learner.weights(), rival.env.interface)
                    learner.env.setup.players[RIVAL] = Player(policy, rival.config.env)
                    notify = partial(display.progressed, side)
                    learner.train(notify, stop, turn_ends_at, logs[side].checkpoint)
                if stop.requested:
                    raise Interrupted


def _is_trained(sides: Sequence[DuelJob]) -> bool:
    done = [side for side in sides if side.status() in ("finished", "to score")]
    for side in sides:
        if done and side not in done and not side.folder.checkpoint("resume").is_file():
            raise InputError(
                f"One side of this duel is gone, and cannot be trained alone. Move or delete "
                f"{done[0].folder.path} to play the duel again."
            )
    return bool(done)
