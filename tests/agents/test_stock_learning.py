"""Stock algorithms learn through rlexp exactly as they do alone, and resume exactly."""

import numpy as np
import pytest
import sb3_contrib
import stable_baselines3
import torch
from stable_baselines3.common.noise import OrnsteinUhlenbeckActionNoise
from stable_baselines3.common.vec_env import VecNormalize

from rlexp.agents.stock.adapter import Adapter
from rlexp.core.archive import load_tree, save_tree
from rlexp.core.errors import NotFiniteError
from rlexp.core.task import Setup

STEPS, SEED = 192, 3
SMALL = {"policy_kwargs": {"net_arch": [8]}}
REPLAY = SMALL | {"learning_starts": 64, "batch_size": 8, "buffer_size": 120, "train_freq": 2}
ROLLOUTS = SMALL | {"n_steps": 8, "batch_size": 16, "n_epochs": 1}
NOISE = "stable_baselines3.common.noise.OrnsteinUhlenbeckActionNoise"
CASES = {
    "TD3": REPLAY | {"action_noise": {"_target_": NOISE, "sigma": 0.5}, "n_steps": 2},
    "DDPG": REPLAY,
    "SAC": REPLAY | {"use_sde": True},
    "TQC": REPLAY,
    "CrossQ": REPLAY,
    "DQN": REPLAY | {"target_update_interval": 28, "exploration_fraction": 0.9},
    "QRDQN": REPLAY | {"exploration_fraction": 0.9},
    "A2C": SMALL | {"use_sde": True, "n_steps": 8},
    "PPO": ROLLOUTS,
    "TRPO": SMALL | {"n_steps": 8, "batch_size": 16, "n_critic_updates": 1},
    "MaskablePPO": ROLLOUTS,
    "RecurrentPPO": ROLLOUTS | {"policy_kwargs": {"net_arch": [8], "lstm_hidden_size": 8}},
    "ARS": {"n_delta": 1, "zero_policy": False},
}
CONTINUOUS = ("TD3", "DDPG", "SAC", "TQC", "CrossQ", "A2C")


def stock_class(name):
    return getattr(stable_baselines3, name, None) or getattr(sb3_contrib, name)


def started_env(config):
    env = config.env.make_env(Setup(config.agent.num_envs, config.reward))
    env.reset(seed=SEED)
    return env


def new_learner(config, steps=STEPS):
    return config.agent.learner(started_env(config), SEED, steps, "cpu")


def finish(learner, steps=STEPS):
    while learner.env.steps < steps:
        learner.advance()
    return learner


def resumed(learner, config, path):
    saved = {"env": learner.env.state(), "weights": learner.weights(), "state": learner.state()}
    save_tree(path, saved)
    saved, fresh = load_tree(path), new_learner(config)
    fresh.env.load_state(saved["env"])
    fresh.load_weights(saved["weights"])
    fresh.load_state(saved["state"])
    return fresh


@pytest.fixture
def case(configure):
    def build(name, env):
        algorithm = stock_class(name)
        config = configure(
            f"{env} agent=sb3 agent.algorithm={algorithm.__module__}.{name} "
            f"agent.num_envs={1 if name == 'ARS' else 4} agent.normalise_observations=true "
            f"agent.normalise_rewards={name != 'ARS'}"
        )
        kwargs = CASES[name] | {"learning_rate": "lin_0.01"}
        agent = config.agent.model_copy(update={"kwargs": kwargs})
        return config.model_copy(update={"agent": agent})

    return build


@pytest.mark.parametrize("name", CASES)
def test_the_weights_are_those_of_a_plain_call_of_learn(case, name):
    config = case(name, "env=pendulum env.max_steps=12" if name in CONTINUOUS else "env=cartpole")
    learner = finish(new_learner(config))

    kwargs = CASES[name] | {"policy_kwargs": dict(CASES[name].get("policy_kwargs", {}))}
    if "action_noise" in kwargs:
        kwargs["action_noise"] = OrnsteinUhlenbeckActionNoise(np.zeros(1), np.full(1, 0.5))
    plain = stock_class(name)(
        "MlpLstmPolicy" if name == "RecurrentPPO" else "MlpPolicy",
        VecNormalize(Adapter(started_env(config)), norm_reward=name != "ARS"),
        learning_rate=lambda remaining: 0.01 + (1 - remaining) * -0.01,
        seed=SEED,
        device="cpu",
        **kwargs,
    )
    untrained = plain.policy.parameters_to_vector()
    plain.learn(STEPS)
    assert (plain.policy.parameters_to_vector() != untrained).any()
    assert learner.env.steps == plain.num_timesteps
    expected = {f"policy.{key}": t.numpy() for key, t in plain.policy.state_dict().items()}
    np.testing.assert_equal({k: learner.weights()["tensors"][k] for k in expected}, expected)


@pytest.mark.parametrize("name", [name for name in CASES if name != "ARS"])
def test_a_resumed_learner_ends_as_an_unbroken_one_beside_it(case, name, tmp_path):
    config = case(name, "env=fsracing env/obs=nearest" if name in CONTINUOUS else "env=pong")
    unbroken, broken = new_learner(config), new_learner(config)
    for steps in (96, 160):  # before and after the replay buffer is full
        finish(unbroken, steps)
        broken = resumed(finish(broken, steps), config, tmp_path / "resume.npz")
        assert broken.statistics() == unbroken.statistics()
    np.testing.assert_equal(finish(broken).weights(), finish(unbroken).weights())


@pytest.mark.parametrize("name", ["ARS", "DQN"])
def test_on_a_gymnasium_task_it_resumes_with_its_schedule(case, name, tmp_path):
    config = case(name, "env=cartpole env.max_steps=12")
    learner = resumed(finish(new_learner(config), 100), config, tmp_path / "resume.npz")
    if name == "DQN":
        np.testing.assert_equal(learner.model._last_original_obs, learner.env.obs)
    finish(learner)
    assert learner.model.num_timesteps == learner.env.steps
    assert learner.statistics()["learning_rate"] < 0.01 * (1 - 100 / STEPS)


def test_a_learner_leaves_the_global_generators_alone(case):
    before = np.random.get_state(), torch.get_rng_state().numpy()
    finish(new_learner(case("ARS", "env=cartpole")), 50)
    np.testing.assert_equal((np.random.get_state(), torch.get_rng_state().numpy()), before)
    assert torch.is_grad_enabled()


def test_a_time_limit_is_no_ending(configure):
    config = configure(
        "env=constant agent=sb3 agent.algorithm=stable_baselines3.A2C agent.num_envs=2 "
        "agent.reward_scale=0.5 "
        "agent.kwargs={gamma:0.9,learning_rate:lin_0.1,policy_kwargs:{net_arch:[]}}"
    )
    model = finish(new_learner(config, 4000), 4000).model
    # The task pays 1 for ever, which scaled is worth 0.5 / (1 - gamma), but stops after five steps.
    assert model.policy.predict_values(torch.zeros(1, 2)).item() == pytest.approx(5, abs=0.15)


def test_divergence_is_explained(case):
    learner = finish(new_learner(case("PPO", "env=cartpole")), 32)
    learner.model.policy.action_net.bias.data[:] = np.nan
    with pytest.raises(NotFiniteError, match=r"diverged by step 32: action_net\.bias"):
        learner.advance()


def test_a_recurrent_policy_keeps_and_resets_the_state_of_each_row(configure):
    config = configure(
        "env=pendulum agent=recurrent_ppo agent.normalise_observations=false "
        "agent.kwargs.policy_kwargs.n_lstm_layers=2"
    )
    learner = new_learner(config)
    policy = config.agent.policy(learner.weights(), learner.env.interface)
    history = np.random.default_rng(0).normal(size=(3, 40, 3)).astype(np.float32)

    def stock(frames):
        state = None
        for obs in frames:
            actions, state = learner.model.predict(obs, state, deterministic=True)
        return actions

    policy(history[0])
    policy.reset(np.array([1, 35]))
    policy(history[1])
    expected = stock(history)
    expected[[1, 35]] = stock(history[1:])[[1, 35]]
    assert np.abs(expected - stock(history)).max() > 1e-5
    np.testing.assert_allclose(policy(history[2]), expected, atol=1e-7)
    policy.reset()
    np.testing.assert_allclose(policy(history[2]), stock(history[2:]), atol=1e-7)


def test_a_checkpoint_keeps_its_own_normalisation_and_ignores_the_batch(case):
    config = case("TQC", "env=pendulum")
    learner = finish(new_learner(config), 96)
    obs = np.random.default_rng(0).normal(size=(70, 3)).astype(np.float32)
    normalised = learner.model.get_vec_normalize_env().normalize_obs(obs)
    expected, early = learner.model.predict(normalised, deterministic=True)[0], learner.weights()
    policy = config.agent.policy(early, finish(learner).env.interface)
    np.testing.assert_allclose(policy(obs), expected, atol=1e-5)
    np.testing.assert_equal(np.concatenate([policy(row[None]) for row in obs]), policy(obs))
