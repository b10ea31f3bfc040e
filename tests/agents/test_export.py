import subprocess
import sys

import gymnasium
import numpy as np
import onnx
import pytest
import stable_baselines3 as sb3
import torch

import rlexp
from rlexp.core.onnx_policy import OnnxPolicy
from rlexp.experiment.saved_agent import SavedAgent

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


def test_the_sb3_file_has_the_values_and_settings_for_unscaled_rewards(cli):
    line = "env=pendulum agent=sac agent.learning_starts=100 train.steps=200 train.validations=1"
    run = cli(f"{line} episodes=1").folder
    assert "replay buffer" in cli("export out=a.zip", run).out
    saved, stock = SavedAgent.open(run), sb3.SAC.load("a.zip", gymnasium.make("Pendulum-v1"))
    ours = saved.config.agent.build_model(saved.config.env.interface()).with_targets()
    ours.load_parameters(saved.weights["parameters"])
    obs, actions = torch.rand(4, 3), torch.rand(4, 1)
    torch.testing.assert_close(
        stock.critic(obs, actions)[0][:, 0], 10 * ours.critics(obs, actions)[0]
    )
    assert stock.log_ent_coef.exp().item() == pytest.approx(10 * ours.temperature.item())
    assert (stock.tau, stock.gamma, stock.learning_rate) == pytest.approx((0.05, 0.97, 3e-4))


@pytest.mark.parametrize("layer_norm", ["false", "true"])
def test_the_folded_network_is_the_torch_model_behind_its_normaliser(learner_for, layer_norm):
    learner = learner_for(f"env=lopsided agent=sac agent.layer_norm={layer_norm}", 300)
    env, weights = learner.env, learner.weights()
    with torch.no_grad():
        squashed = learner.model.act(torch.tensor(learner.rows)).numpy()
    expected = [2, 20] + squashed * [3, 10]
    plain = learner.agent.policy(weights, env.interface)
    assert np.array_equal(plain(env.obs)[2], plain(env.obs[2:3])[0])  # whatever the batch
    del weights["network"]
    for policy in (plain, learner.agent.policy(weights, env.interface)):
        np.testing.assert_allclose(policy(env.obs), expected, atol=1e-4)


def test_a_policy_with_layer_norm_exports_and_acts_without_torch(cli):
    line = "env=pendulum agent=sac agent.layer_norm=true train.steps=1200 episodes=1"
    run = cli(f"{line} train.validations=1").folder
    assert cli("export out=a.onnx", run).code == 0
    assert cli("export out=a.zip", run).code == 0  # which checks that it acts as the agent does
    assert onnx.TensorProto.DOUBLE not in {
        c.data_type for c in onnx.load("a.onnx").graph.initializer
    }
    script = (
        "import sys; sys.modules['torch'] = None; import rlexp, rlexp.agents.ppo, rlexp.agents.dqn;"
        f"rlexp.load_agent({str(run)!r})([1, 0, 0])"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize(
    "options",
    ["agent=dqn env.kwargs.mixed=true", "agent=sac env.kwargs.continuous=true env.kwargs.value=3"],
)
def test_a_cnn_exports_and_takes_the_tasks_own_observations(cli, configure, options):
    line = f"env=gym env.id=senses:Spot-v0 {options} agent.num_envs=4 agent.batch_size=8"
    run = cli(f"{line} agent.learning_starts=8 train.steps=80 train.validations=1").folder
    assert cli("export out=a.onnx", run).code == 0
    task = configure(line).env
    obs = task.make_one().reset(seed=1)[0]
    expected = OnnxPolicy("a.onnx")(task.adapter.flatten(obs)[None])[0]
    np.testing.assert_allclose(rlexp.load_agent(run)(obs), expected, atol=1e-5)


def test_an_agent_without_a_network_is_refused(cli):
    result = cli("export", cli("env=constant agent=random").folder)
    assert result.code == 2 and "no network" in result.err
