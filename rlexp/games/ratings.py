"""A round robin of a two-player task, and ratings from it."""

import itertools
from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple, cast

import numpy as np

from rlexp.core.agent import Tree
from rlexp.experiment.config import RunConfig
from rlexp.games.task import TwoPlayerGame

_ELO_PER_NAT = 400 / np.log(10)
_MEAN_RATING = 1000


class Entrant(NamedTuple):
    title: str
    as_opponent: str  # a script's name, or the path of a run
    config: RunConfig
    weights: Tree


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
