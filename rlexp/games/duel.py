"""`duel`: two agents learn against each other."""

from typing import Annotated

from pydantic import Field

from rlexp.cli.arguments import CommandLine, split_options
from rlexp.cli.launching.execution import list_jobs, print_job, print_news
from rlexp.cli.views.terminal import Display
from rlexp.config.composer import Composer
from rlexp.config.overrides import Override, parse_single
from rlexp.config.planning import command_line, is_labelled, label_of, run_config
from rlexp.core.errors import InputError
from rlexp.core.settings import Count, Settings
from rlexp.experiment.catalogue import Catalogue
from rlexp.experiment.progress import Stop
from rlexp.games.duellists import Duellist, train_together
from rlexp.games.task import RIVAL, in_duel
from rlexp.games.tournament import hold_tournament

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


def run(arguments: CommandLine) -> int:
    arguments.help_if_asked(USAGE, Options)
    agents, texts = arguments.words, arguments.assignments
    composer = arguments.composer
    if len(agents) != 2:
        raise InputError("duel takes two agents, as in: python -m rlexp duel q dqn")
    typed = [parse_single(text) for text in texts]
    options, _ = split_options(typed, Options)
    catalogue = Catalogue()
    in_duel.set(True)
    sides = [_plan(composer, catalogue, agents, place, typed) for place in range(2)]
    if sides[0].config.seed != sides[1].config.seed:
        raise InputError("A duel has one seed. Give seed= with no prefix.")
    for side in sides:
        side.bind(sides, options.rounds)
        side.place(catalogue)
    print_news(sides)
    if options.dry_run:
        return list_jobs(sides, [])

    from rlexp.experiment.run import execute  # slow, and planning does not need it

    with Display(2) as display:
        for side in sides:
            display.started(side)
        train_together(sides, options.rounds, display.progressed)
    for side in sides:
        execute(side, lambda progress: None, Stop())
        print(f"\n{side.title}", end="")
        print_job(side)
    hold_tournament(composer, [str(side.folder.path) for side in sides])
    return 0


def _plan(
    composer: Composer, catalogue: Catalogue, agents: list[str], place: int, typed: list[Override]
) -> Duellist:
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
    return Duellist(
        config,
        " ".join(words),
        command,
        composition.choices,
        catalogue,
        yaml_files=composer.files.own_files(),
    )
