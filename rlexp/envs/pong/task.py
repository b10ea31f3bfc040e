"""Pong against a script, the agent itself, saved runs, or a pool of these."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from gymnasium.spaces import Discrete

from rlexp.core.task import Columns, Interface, Metric, Setup, Suite
from rlexp.envs.pong.settings import FEATURES, PICTURE, SCRIPTS, PongSettings
from rlexp.games.task import RIVAL, SELF

if TYPE_CHECKING:
    from rlexp.core.batched import BatchedEnv
    from rlexp.core.scene import Scene

_EPISODES = 1000  # games in each suite


class Pong(PongSettings):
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

    @property
    def pool(self) -> tuple[str, ...]:
        return _as_tuple(self.opponent)

    @property
    def benchmarks(self) -> tuple[str, ...]:
        # An opponent that keeps learning cannot measure progress.
        chosen = _as_tuple(self.benchmark or self.opponent)
        return tuple(dict.fromkeys("strong" if p in (SELF, RIVAL) else p for p in chosen))

    def frame_interface(self) -> Interface:
        return Interface((PICTURE,) if self.pixels else FEATURES, Discrete(3))

    def make_env(self, setup: Setup) -> BatchedEnv:
        from rlexp.envs.pong.env import PongEnv

        return PongEnv(self, setup, self.pool)

    def validation_suite(self) -> Suite:
        games = -(-_EPISODES // len(self.benchmarks))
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
        """A run appears as its index in `players`, since its content is hashed separately."""
        places = {player: str(place) for place, player in enumerate(self.players())}
        return [places.get(player, player) for player in (*self.pool, "|", *self.benchmarks)]

    def scene(self, env: Any) -> Scene:
        from rlexp.envs.pong.scene import PongScene

        return PongScene(env)

    def _suite(self, name: str, opponents: tuple[str, ...]) -> Suite:
        cases = _case_names(opponents)
        trained_on = tuple(c for c, p in zip(cases, opponents, strict=True) if p in self.pool)
        return Suite(
            name, cases, _EPISODES, trained_on, {"opponents": opponents}, _learnt(opponents)
        )


def _as_tuple(pool: str | tuple[str, ...]) -> tuple[str, ...]:
    return (pool,) if isinstance(pool, str) else pool


def _learnt(players: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(player for player in players if player not in SCRIPTS))


def _case_names(players: tuple[str, ...]) -> tuple[str, ...]:
    """A script's name, or the last two parts of a run's path."""
    return tuple("/".join(Path(player).parts[-2:]) for player in players)
