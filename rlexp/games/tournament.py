"""`tournament`: a round robin of a two-player game, and ratings from it."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any, NamedTuple, cast

import numpy as np
from pydantic import Field

from rlexp.cli.arguments import CommandLine
from rlexp.cli.evaluate import finished_runs
from rlexp.cli.views.terminal import print_table
from rlexp.config.composer import Composer
from rlexp.config.overrides import Override
from rlexp.config.planning import run_config
from rlexp.core.agent import Tree
from rlexp.core.csv_writer import csv_text
from rlexp.core.errors import InputError, suggest
from rlexp.core.outputs import OutputFolder
from rlexp.core.settings import Count, Settings
from rlexp.experiment.config import RunConfig
from rlexp.experiment.jobs import TrainJob, check_writable
from rlexp.experiment.saved_agent import SavedAgent
from rlexp.games.task import TwoPlayerGame

USAGE = """\
python -m rlexp tournament PLAYER PLAYER ...      each is a script, a RUN, or a folder of runs

  python -m rlexp tournament runs/pong random simple strong out=results
"""
TOURNAMENT_FILES = ("matches.csv", "ratings.csv")
_ELO_PER_NAT = 400 / np.log(10)
_MEAN_RATING = 1000


class Entrant(NamedTuple):
    title: str
    as_opponent: str  # a script's name, or the path of a run
    config: RunConfig
    weights: Tree


class TournamentOptions(Settings):
    episodes: Annotated[Count, Field(le=1_000_000)] = 1000
    """The number of games that each pair plays."""
    out: str | None = None
    """The folder to write matches.csv and ratings.csv to."""
    env: str = "pong"
    """The task that the scripts belong to."""


def run(arguments: CommandLine) -> None:
    options = arguments.options(TournamentOptions, USAGE)
    hold_tournament(arguments.composer, arguments.words, options)


def after_sweep(composer: Composer, jobs: list[TrainJob], scripts: Any) -> Callable[[], None]:
    """For an experiment's `tournament: [...]`. Checks now what the result will do later."""
    out, scripts = jobs[0].study / "tournament", scripts if isinstance(scripts, list) else [scripts]
    OutputFolder(out).check_replaceable(TOURNAMENT_FILES)
    for script in scripts:
        list(_entrants(composer, str(script), jobs[0].choices["env"]))
    options = TournamentOptions(env=jobs[0].choices["env"], out=str(out))
    return lambda: hold_tournament(composer, [str(j.folder.path) for j in jobs] + scripts, options)


def hold_tournament(composer: Composer, words: Sequence[str], options: TournamentOptions) -> None:
    out = Path(options.out).expanduser() if options.out else None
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
        tables = [csv_text(table).encode() for table in (matches, standings)]
        OutputFolder(out).write(dict(zip(TOURNAMENT_FILES, tables, strict=True)))
        print(f"\nWritten to: {out}")


def round_robin(entrants: Sequence[Entrant], games: int) -> np.ndarray:
    """Entry [i, j] holds the wins, draws and losses of entrant i against entrant j."""
    from rlexp.experiment.evaluation import Evaluator

    results = np.zeros((len(entrants), len(entrants), 3), int)
    for pair in itertools.combinations(range(len(entrants)), 2):
        # A run plays in its own settings; as an opponent, a script needs none.
        host, guest = sorted(pair, key=lambda k: not entrants[k].config.agent.learns)
        config = entrants[host].config.model_copy(update={"epsilon": 0.0, "test_seed": 0})
        game = cast(TwoPlayerGame, config.env)
        suite = game.match(entrants[guest].as_opponent).with_episodes(games)
        evaluator = Evaluator(config, suite)
        with closing(evaluator.env):
            episodes = evaluator.score(entrants[host].weights).episodes
        results[host, guest] = [episodes[name].sum() for name in ("success", "draw", "loss")]
        results[guest, host] = results[host, guest, ::-1]
    return results


def ratings(results: np.ndarray) -> np.ndarray:
    """The Bradley–Terry fit on the Elo scale, where a lead of 400 means odds of ten to one.

    A draw is half a win. Each pair gets one more draw, so that a clean sweep stays finite.
    """
    from scipy.optimize import minimize
    from scipy.special import log_expit

    points = results[..., 0] + (results[..., 1] + 1) / 2

    def negative_log_likelihood(strengths: np.ndarray) -> float:
        return -float((points * log_expit(strengths[:, None] - strengths)).sum())

    strengths = minimize(negative_log_likelihood, np.zeros(len(points)), jac="3-point").x
    return _MEAN_RATING + _ELO_PER_NAT * (strengths - strengths.mean())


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
