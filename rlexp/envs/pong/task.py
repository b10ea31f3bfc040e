"""Pong against a script, the agent itself, saved runs, or a pool of these."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
from gymnasium.spaces import Discrete
from pydantic import AfterValidator, Field

from rlexp.core.errors import suggest
from rlexp.core.settings import Count, absolute
from rlexp.core.task import Columns, Feature, Interface, Metric, Setup, Suite
from rlexp.games.task import RIVAL, SELF, TwoPlayerGame

if TYPE_CHECKING:
    from rlexp.core.batched import BatchedEnv
    from rlexp.core.drawing import Scene

SCRIPTS = ("random", "simple", "strong")
FEATURES = (  # as the left player sees them; heights run from 0 at the top to 1
    Feature("paddle", 0, 1),
    Feature("other_paddle", 0, 1),
    Feature("ball_x", 0, 1),
    Feature("ball_y", 0, 1),
    Feature("ball_vx", -1, 1),
    Feature("ball_vy", -1, 1),
    Feature("ball_offset", -1, 1),  # paddle − ball_y
    # Where and how the ball will next reach a paddle's line, by the game's own rules.
    Feature("landing_y", 0, 1),
    Feature("landing_offset", -1, 1),  # paddle − landing_y
    Feature("landing_angle", -1, 1),  # in units of the steepest, 60°
    Feature("landing_steps", 0, 24, kind="integer"),
)
PICTURE = Feature("picture", 0, 255, 41 * 48, "pixels", (41, 48))
_GAMES = 1000  # of each suite


def _named_or_absolute(player: str) -> str:
    if player in (*SCRIPTS, SELF, RIVAL):
        return player
    # A stored config has absolute paths, and must open even if its opponent has gone.
    if not Path(player).is_absolute() and not (player and Path(player).expanduser().is_dir()):
        advice = suggest(player, (*SCRIPTS, SELF))
        raise ValueError(f"it is neither a player nor a run's folder. {advice}")
    return absolute(player)


def _checked(players: str | tuple[str, ...]) -> str | tuple[str, ...]:
    if isinstance(players, str):
        return _named_or_absolute(players)
    if not players:
        raise ValueError("a pool needs at least one player")
    return tuple(map(_named_or_absolute, players))


Pool = Annotated[str | tuple[str, ...], AfterValidator(_checked)]


class Pong(TwoPlayerGame):
    family = "pong"
    heavy_modules = ("rlexp.envs.pong.env",)
    reward_terms = ("win", "loss", "draw", "hit", "stuck_hit")
    augmentations = ("mirror",)
    baselines: ClassVar = {
        "simple": "is a script that follows the ball's height",
        "strong": "is a script that moves to where the ball would cross its line",
    }
    metrics: ClassVar = {
        "success": Metric("Wins", "higher", percent=True),
        "draw": Metric("Draws", percent=True),
        "loss": Metric("Losses", "lower", percent=True),
        "return": Metric("Return", "higher"),
        "length": Metric("Steps"),
    }
    score_label = "Wins less losses"
    path_settings = ("opponent", "benchmark")

    opponent: Pool = "simple"
    """In training: random, simple, strong, self, a RUN, or a list to draw from for each game."""
    benchmark: Pool | None = None
    """The opponent in validation; null for that of training, with strong in place of self."""
    action_repeat: Annotated[Count, Field(le=20)] = 1
    """Moves of 0.1 s for which the agent holds each action."""
    pixels: bool = False
    """Show the agent only the game's picture, in grey and 48 × 41 pixels."""

    @property
    def pool(self) -> tuple[str, ...]:
        return _as_tuple(self.opponent)

    @property
    def benchmarks(self) -> tuple[str, ...]:
        # An opponent that learns along is no yardstick.
        chosen = _as_tuple(self.benchmark or self.opponent)
        return tuple(dict.fromkeys("strong" if p in (SELF, RIVAL) else p for p in chosen))

    def frame_interface(self) -> Interface:
        return Interface((PICTURE,) if self.pixels else FEATURES, Discrete(3))

    def make_env(self, setup: Setup) -> BatchedEnv:
        from rlexp.envs.pong.env import PongEnv

        return PongEnv(self, setup)

    def validation_suite(self) -> Suite:
        games = -(-_GAMES // len(self.benchmarks))
        # A case's name seeds its games, so these are not the test's.
        cases = tuple(f"{case} (validation)" for case in _case_names(self.benchmarks))
        options = {"opponents": self.benchmarks}
        return Suite("validation", cases, games, (), options, _learnt(self.benchmarks))

    def test_suites(self) -> list[Suite]:
        """One for each script, and one for all the runs. The first is what `watch` shows."""
        met = tuple(dict.fromkeys((*self.pool, *self.benchmarks, "simple", "strong")))
        runs = tuple(player for player in _learnt(met) if player not in (SELF, RIVAL))
        suites = [self.match(player) for player in met if player in (*SCRIPTS, SELF)]
        return [self._suite("opponent", runs), *suites] if runs else suites

    def match(self, opponent: str) -> Suite:
        return self._suite(_case_names((opponent,))[0], (opponent,))

    def score(self, episodes: Columns) -> np.ndarray:
        return episodes["success"] - episodes["loss"]

    def players(self) -> tuple[str, ...]:
        return _learnt(self.pool + self.benchmarks)

    def data_digests(self) -> list[str]:
        """A run stands here as its place among `players`, whose content is hashed."""
        places = {player: str(place) for place, player in enumerate(self.players())}
        return [places.get(player, player) for player in (*self.pool, "|", *self.benchmarks)]

    def scene(self, env: Any) -> Scene:
        from rlexp.envs.pong.drawing import PongScene

        return PongScene(env)

    def _suite(self, name: str, opponents: tuple[str, ...]) -> Suite:
        cases = _case_names(opponents)
        trained_on = tuple(c for c, p in zip(cases, opponents, strict=True) if p in self.pool)
        return Suite(name, cases, _GAMES, trained_on, {"opponents": opponents}, _learnt(opponents))


def _as_tuple(pool: str | tuple[str, ...]) -> tuple[str, ...]:
    return (pool,) if isinstance(pool, str) else pool


def _learnt(players: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(player for player in players if player not in SCRIPTS))


def _case_names(players: tuple[str, ...]) -> tuple[str, ...]:
    """A script's name, or the last two parts of a run's path."""
    return tuple("/".join(Path(player).parts[-2:]) for player in players)
