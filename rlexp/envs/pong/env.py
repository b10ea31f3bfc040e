"""Pong's batched environment."""

from typing import Any

import numpy as np

from rlexp.core.batched import BatchedEnv, push_frame
from rlexp.core.errors import InputError
from rlexp.core.policies import PolicyProxy, RecurrentPolicy
from rlexp.core.task import Columns, Player, Policy, Setup
from rlexp.envs.pong import game, pixels
from rlexp.envs.pong.settings import FEATURES, PICTURE, SCRIPTS, PongSettings


class PongEnv(BatchedEnv):
    """The agent has the left paddle. Its actions are down, stay and up."""

    def __init__(self, task: PongSettings, setup: Setup, pool: tuple[str, ...]) -> None:
        super().__init__(task, setup)
        self.repeat, self.step_s = task.action_repeat, task.action_repeat * game.MOVE_S
        self.pool = tuple(setup.suite.options["opponents"]) if setup.suite else pool
        self.kinds = np.array([(*SCRIPTS, name).index(name) for name in self.pool])
        self.learnt = [(k, name) for k, name in enumerate(self.pool) if name not in SCRIPTS]
        for _, name in self.learnt:
            if name not in setup.players:
                raise InputError(f"env.opponent={name} exists only while rlexp trains an agent.")
        self.mirror_probability = setup.aug["mirror"].probability if "mirror" in setup.aug else 0.0
        self.games = np.zeros(self.num_envs, game.GAME)
        self.features = self.frame
        if task.pixels:
            self.features = np.zeros((self.num_envs, len(FEATURES)), np.float32)
        self.player_states = {name: PlayerState(game.RIGHT) for _, name in self.learnt}
        self.opponent_actions = np.zeros(self.num_envs, np.int64)

    def _begin(self, slots: np.ndarray) -> None:
        game.serve(
            slots, self.cases, len(self.pool), self.mirror_probability, self.games, self.streams,
            self.features,
        )  # fmt: skip
        if self.features is not self.frame:
            pixels.paint(self.features, slots, self.frame)

    def _advance(self, actions: np.ndarray) -> None:
        self.terms.fill(0.0)
        for held in range(self.repeat):
            playing = self.live & ~self.terminated if held else self.live
            for index, name in self.learnt:
                met = playing & (self.games["opponent"] == index)
                player = self.setup.players[name]
                self.player_states[name].act(player, self.games, met, self.opponent_actions)
            game.move(
                actions, self.opponent_actions, self.kinds, playing, self.games, self.streams,
                self.features, self.terms, self.terminated, self.success,
            )  # fmt: skip
        if self.features is not self.frame:
            pixels.paint(self.features, self.live.nonzero()[0], self.frame)

    def state(self) -> dict[str, Any]:
        return super().state() | {"seats": [kept.arrays for kept in self.player_states.values()]}

    def load_state(self, state: dict[str, Any]) -> None:
        super().load_state(state)
        for kept, saved in zip(self.player_states.values(), state["seats"], strict=True):
            kept.arrays = {name: array.copy() for name, array in saved.items()}

    def episode_metrics(self) -> Columns:
        drawn = self.games["arrivals"] == game.ARRIVALS_FOR_DRAW
        return {"draw": drawn.astype(int), "loss": (~drawn & ~self.success).astype(int)}

    def baseline(self, name: str) -> Policy:
        def act(obs: np.ndarray) -> np.ndarray:
            actions = np.zeros(self.num_envs, np.int64)
            game.scripted_actions(SCRIPTS.index(name), game.LEFT, self.games, self.streams, actions)
            return actions

        return act


class PlayerState:
    """A trained player's side of the court, and its stacked frames and memory for each game."""

    def __init__(self, side: int) -> None:
        self.side = side
        self.arrays: dict[str, np.ndarray] = {}

    def act(
        self, player: Player, games: np.ndarray, playing: np.ndarray, actions: np.ndarray
    ) -> None:
        """Update `actions` with the player's choices, at the action repeat that it trained with."""
        task = player.task
        assert isinstance(task, PongSettings)
        if task.action_repeat > 1:
            playing = playing & (games["moves"] % task.action_repeat == 0)
        slots = np.flatnonzero(playing)
        if len(slots) == 0:
            return
        obs, is_serve = self._view(task, games, slots), games["moves"][slots, None] == 0
        if task.frame_stack > 1:
            frames = self._array("frames", len(games), obs.shape[1] * task.frame_stack)
            obs = np.where(is_serve, np.tile(obs, task.frame_stack), push_frame(frames[slots], obs))
            frames[slots] = obs
        policy = player.policy
        policy = policy.current() if isinstance(policy, PolicyProxy) else policy
        if isinstance(policy, RecurrentPolicy):
            memory = self._array("memory", len(games), policy.state_size)
            actions[slots], memory[slots] = policy.step(obs, np.where(is_serve, 0, memory[slots]))
        elif hasattr(policy, "reset"):
            raise InputError(
                "An opponent with memory needs a policy that subclasses "
                "rlexp.core.policies.RecurrentPolicy. Make it one, or choose another env.opponent."
            )
        else:
            actions[slots] = policy(obs)

    def _view(self, task: PongSettings, games: np.ndarray, slots: np.ndarray) -> np.ndarray:
        features = np.empty((len(slots), len(FEATURES)), np.float32)
        game.view(games, slots, self.side, features)
        if not task.pixels:
            return features
        pictures = np.empty((len(slots), PICTURE.size), np.float32)
        pixels.paint(features, np.arange(len(slots)), pictures)
        return pictures

    def _array(self, name: str, count: int, width: int) -> np.ndarray:
        if name not in self.arrays:
            self.arrays[name] = np.zeros((count, width), np.float32)
        return self.arrays[name]
