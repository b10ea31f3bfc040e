"""A policy's state in evaluation, `watch`, `load_agent`, ONNX and Pong; and exact resumption."""

import os

import gymnasium
import numpy as np
import pytest
import torch

import rlexp
from rlexp.core.archive import load_tree, save_tree
from rlexp.core.onnx_policy import OnnxPolicy
from rlexp.core.policies import PolicyProxy, RecurrentPolicy
from rlexp.core.task import Player, Setup
from rlexp.experiment.evaluation import Evaluator
from rlexp.experiment.saved_agent import SavedAgent
from rlexp.experiment.training import Trainer

LSTM = "agent=ppo agent.memory=lstm agent.memory_size=16 agent.num_envs=8 agent.rollout_steps=64"
LSTM += " agent.epochs=1 train.validations=1"


def test_every_way_of_acting_carries_the_state_and_resets_it(cli, monkeypatch):
    monkeypatch.setitem(os.environ, "SDL_VIDEODRIVER", "dummy")
    result = cli(f"env=pendulum env.max_steps=15 {LSTM} agent.lr=0.02 train.steps=640 episodes=30")
    assert cli("export out=policy.onnx", result.folder).code == 0
    saved, returns = SavedAgent.open(result.folder), result.table("episodes.csv")["return"]

    # One episode after another, as the scores of the run came from whole batches.
    alone = Evaluator(saved.config, saved.config.chosen_suites()[0].with_episodes(3), num_envs=1)
    assert alone.score(saved.weights).episodes["return"] == pytest.approx(returns[:3], abs=1e-3)

    from rlexp.cli.views.viewer import Viewer

    viewer = Viewer([saved], [saved.config], alone.suite, [(0, 0), (0, 1)], 1.0)
    for episode in (0, 1):
        viewer.start(episode)
        while not viewer.is_over:
            viewer.step()
        assert viewer.env.totals[0, 0] == pytest.approx(returns[episode], abs=1e-3)

    agent, exported = rlexp.load_agent(result.folder), OnnxPolicy("policy.onnx")
    obs, histories = gymnasium.make("Pendulum-v1").reset(seed=0)[0], []
    for _ in range(2):
        histories += [[agent(obs) for _ in range(4)], [exported(obs[None])[0] for _ in range(4)]]
        agent.reset()
        exported.reset()
    np.testing.assert_allclose(histories, [histories[0]] * 4, atol=1e-5)
    assert np.ptp(histories[0]) > 1e-3  # the same observation, remembered differently


class Counter(RecurrentPolicy):
    """Counts its turns in each game, and keeps the counts that it has been given."""

    state_size = 1

    def __init__(self):
        self.given = []

    def step(self, obs, state):
        self.given.append(state[:, 0].copy())
        return np.ones(len(obs), int), state + 1


@pytest.mark.parametrize("repeat", [1, 3])
def test_an_opponent_remembers_each_game_apart_and_at_its_own_pace(configure, repeat):
    task, counter = configure("env=pong agent=q env.opponent=[self,simple]").env, Counter()
    player = Player(PolicyProxy(lambda: counter), task.model_copy(update={"action_repeat": repeat}))
    env = task.make_env(Setup(16, {}, players={"self": player}))
    env.reset(seed=0)
    for _ in range(60):
        moves = env.games["moves"][
            (env.games["opponent"] == 0) & (env.games["moves"] % repeat == 0)
        ]
        env.step(np.ones(16, int))
        assert len(moves) == 0 or np.array_equal(counter.given[-1], moves // repeat)


@pytest.mark.parametrize(
    "line",
    [
        f"env=pong env.opponent=simple {LSTM} agent.memory_steps=3",
        "env=pong env.pixels=true agent=dqn agent.num_envs=2 agent.batch_size=4",
        "agent=dropout_sac agent.traced=true",
        "agent=sac agent.encoder=mistakes.Noisy",
    ],
)
def test_a_learner_resumes_bit_for_bit_whatever_else_draws(learner_for, tmp_path, line):
    if "sac" in line:
        line += " env.tracks.train=circuit_01 agent.num_envs=4 agent.batch_size=16"
    line += "" if "ppo" in line else " agent.learning_starts=8"
    unbroken, stopped = learner_for(line, 9), learner_for(line)
    for _ in range(8):
        torch.rand(1), np.random.random()
        stopped.advance()
    parts = {"env": stopped.env.state(), "weights": stopped.weights(), "state": stopped.state()}
    save_tree(tmp_path / "resume.npz", parts)
    saved, resumed = load_tree(tmp_path / "resume.npz"), learner_for(line)
    resumed.env.load_state(saved["env"])
    resumed.load_weights(saved["weights"])
    resumed.load_state(saved["state"])
    resumed.advance()
    np.testing.assert_equal(resumed.weights(), unbroken.weights())
    assert list(resumed.statistics().items()) == list(unbroken.statistics().items())


DUEL = "duel dqn dqn rounds=4 train.steps=2048 train.validations=1 episodes=2"
DUEL += " agent.num_envs=32 agent.batch_size=32 agent.learning_starts=64"


def test_a_duel_of_two_networks_resumes_exactly(cli, workdir, monkeypatch):
    train = Trainer.train

    def train_then_stop(self, notify, stop, pause_at, *rest):
        train(self, notify, stop, pause_at, *rest)
        if pause_at == 1024:
            raise KeyboardInterrupt

    assert cli(f"{DUEL} root=unbroken").code == 0
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "train", train_then_stop)
        assert cli(f"{DUEL} root=stopped").code == 130
    assert cli(f"{DUEL} root=stopped").code == 0
    unbroken, stopped = (
        [path.read_bytes() for path in sorted((workdir / root).rglob("last.npz"))]
        for root in ("unbroken", "stopped")
    )
    assert len(unbroken) == 2 and unbroken == stopped
    first, second = (load_tree(path)["weights"] for path in (workdir / "stopped").rglob("last.npz"))
    layers = [side["parameters"]["q.layers.3.weight"].ravel() for side in (first, second)]
    assert abs(np.corrcoef(*layers)[0, 1]) < 0.3  # they started apart
