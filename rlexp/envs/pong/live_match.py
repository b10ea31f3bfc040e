"""Endless games of Pong between any two players, for `play`."""

from collections.abc import Sequence

import numpy as np
import pygame

from rlexp.core.scene import write
from rlexp.core.task import Player, Setup, Suite
from rlexp.envs.pong import game, scene
from rlexp.envs.pong.env import PlayerState, PongEnv
from rlexp.envs.pong.pixels import SIDE_COLOURS
from rlexp.envs.pong.settings import SCRIPTS
from rlexp.envs.pong.task import Pong

HUMAN = "human"
_PAUSE_S = 0.8  # before each serve, and after each point
_TEXT, _FAINT = "#e8eaed", "#7d8a99"


class LiveMatch:
    """The game moves every 0.1 s, as in training. Frames are interpolated between its moves."""

    def __init__(
        self, names: Sequence[str], players: Sequence[Player | None], seed: int | None
    ) -> None:
        """A side without a player is a script or a human, as its name says."""
        task = Pong(name="pong")
        self.names, self.score, self.draws = names, [0, 0], 0
        both_human = list(names) == [HUMAN, HUMAN]
        self._keys = (scene.LEFT_KEYS, scene.RIGHT_KEYS) if both_human else [scene.ALL_KEYS] * 2
        self._held, self._tapped = [game.STAY] * 2, [game.STAY] * 2
        self._players = list(players)
        self._states = PlayerState(game.LEFT), PlayerState(game.RIGHT)
        self._actions = np.zeros((2, 1), np.int64)

        # This class chooses both sides' actions, so the environment's opponent only relays one.
        suite = Suite("play", ("right",), 1, options={"opponents": ("right",)})
        relay = Player(lambda obs: self._actions[game.RIGHT], task)
        self.env = PongEnv(task, Setup(1, {}, suite=suite, players={"right": relay}), task.pool)
        self.scene = scene.PongScene(self.env)
        self.env.reset(seed=seed)
        self._before, self._clock_s = self.scene.positions(), -_PAUSE_S

    def advance(self, seconds: float, pressed: Sequence[bool]) -> None:
        """`_clock_s` is the time since the latest move was made."""
        for side, keys in enumerate(self._keys):
            held = scene.action_for_keys(pressed, keys)
            if held not in (game.STAY, self._held[side]):  # a tap between two moves counts too
                self._tapped[side] = held
            self._held[side] = held
        self._clock_s += seconds
        while self._clock_s >= game.MOVE_S + _PAUSE_S * (not self.env.live[0]):
            if self.env.live[0]:
                self._clock_s -= game.MOVE_S
                self._move()
            else:
                self.env.reset()
                self._before, self._clock_s = self.scene.positions(), -_PAUSE_S

    def positions(self) -> np.ndarray:
        share = min(max(self._clock_s / game.MOVE_S, 0.0), 1.0)
        return self._before + share * (self.scene.positions() - self._before)

    def draw(self, surface: pygame.Surface) -> None:
        scene.draw_court(surface, self.positions())
        width, height = surface.get_size()
        write(surface, "{} : {}".format(*self.score), _TEXT, 44, center=(width / 2, 21))
        left, right = SIDE_COLOURS
        write(surface, self.names[0][-32:], left, 24, midleft=(40, 21))
        write(surface, self.names[1][-32:], right, 24, midright=(width - 40, 21))
        keys = {0: "", 1: "arrows, A / Q or P / M", 2: "left A / Q    right P / M or arrows"}
        notes = [keys[self.names.count(HUMAN)], "space: pause", "Esc: quit", f"draws: {self.draws}"]
        write(surface, "      ".join(notes).strip(), _FAINT, 20, center=(width / 2, height - 20))

    def _move(self) -> None:
        self._before = self.scene.positions()
        for side in (game.LEFT, game.RIGHT):
            self._ask(side)
        self.env.play(self._actions[game.LEFT])
        self.score[0] += int(self.env.terms[0, game.WIN])
        self.score[1] += int(self.env.terms[0, game.LOSS])
        self.draws += int(self.env.terms[0, game.DRAW])

    def _ask(self, side: int) -> None:
        env, name, actions = self.env, self.names[side], self._actions[side]
        if player := self._players[side]:
            self._states[side].act(player, env.games, env.live, actions)
        elif name == HUMAN:
            actions[0] = self._tapped[side] if self._held[side] == game.STAY else self._held[side]
            self._tapped[side] = game.STAY
        else:
            game.scripted_actions(SCRIPTS.index(name), side, env.games, env.streams, actions)
