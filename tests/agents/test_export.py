import subprocess
import sys

import numpy as np
import pytest
import stable_baselines3 as sb3

import rlexp
from rlexp.core.onnx_policy import OnnxPolicy
from rlexp.core.task import Setup

RUNS = [
    "env=lopsided agent=sac agent.features=[mode,goal_0]",
    "env=lopsided agent=ppo agent.lr=0.01",
    "env=cartpole agent=dqn",
]


@pytest.mark.parametrize("line", RUNS)
def test_both_formats_act_as_the_agent_on_raw_observations(cli, configure, line):
    run = cli(f"{line} train.steps=2500 train.validations=1 episodes=1").folder
    assert cli("export format=onnx out=a.onnx", run).code == 0
    assert cli("export format=sb3 out=a.zip", run).code == 0
    config = configure(line)
    space = config.env.interface().observations
    space.seed(0)
    obs = np.array([space.sample() for _ in range(300)])
    expected = rlexp.load_agent(run)(obs)
    stock = getattr(sb3, config.agent.stock_model).load("a.zip")
    assert len(np.unique(expected)) > 1
    np.testing.assert_allclose(OnnxPolicy("a.onnx")(obs), expected, rtol=0, atol=1e-5)
    np.testing.assert_allclose(stock.predict(obs, deterministic=True)[0], expected, atol=1e-4)


def test_the_sb3_file_loads_and_trains_on_without_rlexp(cli):
    run = cli("env=cartpole agent=ppo train.steps=2000 episodes=1").folder
    cli("export format=sb3 out=a.zip", run)
    script = (
        "import sys, gymnasium; sys.modules['rlexp'] = None; from stable_baselines3 import PPO;"
        "PPO.load('a.zip', gymnasium.make('CartPole-v1'), n_steps=64).learn(64)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_the_folded_network_is_the_torch_policy_behind_its_normaliser(configure):
    config = configure("env=lopsided agent=sac")
    env = config.env.make_env(Setup(4, config.reward))
    env.reset(seed=0)
    learner = config.agent.learner(env, 0, 10**4, "cpu")
    for _ in range(300):
        learner.advance()
    policy = config.agent.policy(learner.weights(), env.interface)
    expected = learner.model.predict(learner.normaliser.observations(env.obs), deterministic=True)
    np.testing.assert_allclose(policy(env.obs), expected[0], atol=1e-4)
    assert np.array_equal(policy(env.obs)[2], policy(env.obs[2:3])[0])  # whatever the batch


def test_an_agent_without_a_network_is_refused(cli):
    result = cli("export", cli("env=constant agent=random").folder)
    assert result.code == 2 and "no network" in result.err
