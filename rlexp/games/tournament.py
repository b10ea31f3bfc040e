"""`tournament`: every player against every other."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from rlexp.cli.arguments import CommandLine
from rlexp.cli.evaluate import finished_runs
from rlexp.cli.views.terminal import print_table
from rlexp.config.composer import Composer
from rlexp.config.overrides import Override
from rlexp.config.planning import run_config
from rlexp.core.errors import InputError, suggest
from rlexp.core.outputs import OutputFolder
from rlexp.core.settings import Count, Settings
from rlexp.experiment.folder import RunFolder
from rlexp.experiment.jobs import TrainJob, check_writable
from rlexp.experiment.saved_agent import SavedAgent
from rlexp.games.ratings import Entrant, ratings, round_robin
from rlexp.games.task import TwoPlayerGame

USAGE = """\
python -m rlexp tournament PLAYER PLAYER ...      each is a script, a RUN, or a folder of runs

  python -m rlexp tournament runs/pong random simple strong out=results
"""
TOURNAMENT_FILES = ("matches.csv", "ratings.csv")


class Options(Settings):
    episodes: Annotated[Count, Field(le=1_000_000)] = 1000
    """The number of games that each pair plays."""
    out: str | None = None
    """The folder to write matches.csv and ratings.csv to."""
    env: str = "pong"
    """The task that the scripts belong to."""


def run(arguments: CommandLine) -> int:
    options = arguments.options(Options, USAGE)
    out = Path(options.out).expanduser() if options.out else None
    hold_tournament(arguments.composer, arguments.words, out, options)
    return 0


def after_sweep(composer: Composer, jobs: list[TrainJob], scripts: Any) -> Callable[[], None]:
    """For an experiment's `tournament: [...]`. Checks now what the result will do later."""
    out, scripts = jobs[0].study / "tournament", scripts if isinstance(scripts, list) else [scripts]
    OutputFolder(out).check_replaceable(TOURNAMENT_FILES)
    for script in scripts:
        list(_entrants(composer, str(script), jobs[0].choices["env"]))
    options = Options(env=jobs[0].choices["env"])
    return lambda: hold_tournament(
        composer, [*(str(job.folder.path) for job in jobs), *scripts], out, options
    )


def hold_tournament(
    composer: Composer, words: Sequence[str], out: Path | None = None,
    options: Options | None = None,
) -> None:  # fmt: skip
    options = options or Options()
    if out:
        check_writable(out, f"out={out}")
        OutputFolder(out).check_replaceable(TOURNAMENT_FILES)
    found = {e.as_opponent: e for word in words for e in _entrants(composer, word, options.env)}
    entrants = _with_distinct_titles(list(found.values()))
    if len(entrants) < 2:
        raise InputError("A tournament needs two players, as in: tournament runs/pong strong")
    for task in (entrant.config.env for entrant in entrants):
        if not isinstance(task, TwoPlayerGame):
            raise InputError(f"env={task.name} is not a game for two players.")
    results = round_robin(entrants, options.episodes)
    rated = ratings(results)
    order = sorted(range(len(entrants)), key=lambda k: -rated[k])

    def cell(i: int, j: int) -> str:
        shares = 100 * results[i, j] / options.episodes
        return "-" if i == j else "/".join(f"{share:.0f}" for share in shares)

    print(f"\nWins/draws/losses of each row, in % of {options.episodes:,} games:")
    ranks = [str(rank) for rank in range(1, len(order) + 1)]
    rows = [
        [rank, entrants[i].title, f"{rated[i]:.0f}", *(cell(i, j) for j in order)]
        for rank, i in zip(ranks, order, strict=True)
    ]
    print_table(["", "Player", "Rating", *ranks], rows, text_columns=2)
    if out:
        named = [{"player": e.title, "run": e.as_opponent} for e in entrants]
        counts = ("wins", "draws", "losses")
        matches = [
            {"player": entrants[i].title, "opponent": entrants[j].title}
            | dict(zip(counts, results[i, j].tolist(), strict=True))
            for i in order
            for j in order
            if i != j
        ]
        standings = [named[i] | {"rating": round(rated[i])} for i in order]
        with OutputFolder(out).drafts() as drafts:
            for name, table in zip(TOURNAMENT_FILES, (matches, standings), strict=True):
                RunFolder(drafts).write_rows(name, table)
        print(f"\nWritten to: {out}")


def _entrants(composer: Composer, word: str, env: str) -> Iterator[Entrant]:
    def script(name: str) -> Entrant:
        tree = composer.compose([Override("env", env), Override("agent", name)]).tree
        return Entrant(name, name, run_config(tree), {"seed": 0})

    scripts = ("random", *script("random").config.env.baselines)
    if word in scripts:
        yield script(word)
    elif not Path(word).expanduser().is_dir():
        raise InputError(f"{word} is neither a script nor a folder. {suggest(word, scripts)}")
    else:
        for folder in finished_runs(word):
            saved = SavedAgent.open(folder.path)
            if saved.config.agent.name in scripts:
                yield script(saved.config.agent.name)
            else:
                yield Entrant(saved.title, str(folder.path.resolve()), saved.config, saved.weights)


def _with_distinct_titles(entrants: list[Entrant]) -> list[Entrant]:
    """Runs with one label and seed differ in their hash, which ends their folder's name."""
    uses = Counter(entrant.title for entrant in entrants)
    return [
        e._replace(title=f"{e.title} ({Path(e.as_opponent).parent.name[-10:]})")
        if uses[e.title] > 1
        else e
        for e in entrants
    ]
