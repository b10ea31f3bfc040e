"""Pong's batched environment."""

import numpy as np

from rlexp.core.batched import BatchedEnv, push_frame
from rlexp.core.errors import InputError
from rlexp.core.task import Columns, Player, Policy, Setup
from rlexp.envs.pong import game
from rlexp.envs.pong.task import FEATURES, SCRIPTS, Pong


class PongEnv(BatchedEnv):
    """The agent has the left paddle. Its actions are down, stay and up."""

    def __init__(self, task: Pong, setup: Setup) -> None:
        super().__init__(task, setup)
        self.repeat, self.step_s = task.action_repeat, task.action_repeat * game.MOVE_S
        self.pool = tuple(setup.suite.options["opponents"]) if setup.suite else task.pool
        self.kinds = np.array([(*SCRIPTS, name).index(name) for name in self.pool])
        self.learnt = [(k, name) for k, name in enumerate(self.pool) if name not in SCRIPTS]
        for _, name in self.learnt:
            if name not in setup.players:
                raise InputError(f"env.opponent={name} exists only while rlexp trains an agent.")
        self.mirror_probability = setup.aug["mirror"].probability if "mirror" in setup.aug else 0.0
        self.games = np.zeros(self.num_envs, game.GAME)
        self.opponent_obs = np.zeros_like(self.obs)
        self.opponent_actions = np.zeros(self.num_envs, np.int64)

    def _begin(self, slots: np.ndarray) -> None:
        game.serve(
            slots, self.cases, len(self.pool), self.mirror_probability, self.games, self.streams,
            self.frame,
        )  # fmt: skip

    def _advance(self, actions: np.ndarray) -> None:
        self.terms.fill(0.0)
        for held in range(self.repeat):
            playing = self.live & ~self.terminated if held else self.live
            for index, name in self.learnt:
                consult(
                    self.setup.players[name], game.RIGHT, self.games,
                    playing & (self.games["opponent"] == index), self.opponent_obs,
                    self.opponent_actions,
                )  # fmt: skip
            game.move(
                actions, self.opponent_actions, self.kinds, playing, self.games, self.streams,
                self.frame, self.terms, self.terminated, self.success,
            )  # fmt: skip

    def episode_metrics(self) -> Columns:
        drawn = self.games["arrivals"] == game.DRAWING_ARRIVAL
        return {"draw": drawn.astype(int), "loss": (~drawn & ~self.success).astype(int)}

    def baseline(self, name: str) -> Policy:
        def act(obs: np.ndarray) -> np.ndarray:
            actions = np.zeros(self.num_envs, np.int64)
            game.ask_script(SCRIPTS.index(name), game.LEFT, self.games, self.streams, actions)
            return actions

        return act


def consult(
    player: Player, side: int, games: np.ndarray, playing: np.ndarray, memory: np.ndarray,
    actions: np.ndarray,
) -> None:  # fmt: skip
    """Update `actions` with the player's choices, at the pace and with the frames it learnt."""
    task = player.task
    assert isinstance(task, Pong)
    if task.action_repeat > 1:
        playing = playing & (games["moves"] % task.action_repeat == 0)
    slots = np.flatnonzero(playing)
    if len(slots) == 0:
        return
    obs = np.empty((len(slots), len(FEATURES)), np.float32)
    game.view(games, slots, side, obs)
    if task.frame_stack > 1:
        is_serve = games["moves"][slots, None] == 0
        obs = np.where(is_serve, np.tile(obs, task.frame_stack), push_frame(memory[slots], obs))
        memory[slots] = obs
    actions[slots] = player.policy(obs)
