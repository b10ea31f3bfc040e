"""Batched collection, normalisation and replay against stock Stable-Baselines3's."""

import numpy as np
import pytest
import stable_baselines3 as sb3
import torch
from hypothesis import given
from hypothesis import strategies as st
from stable_baselines3.common.buffers import NStepReplayBuffer
from stable_baselines3.common.vec_env import VecNormalize

from rlexp.agents.sb3.adapter import Adapter
from rlexp.core.task import Setup

# Its episodes end both ways, and often.
CARTPOLE = "env=cartpole env.max_steps=14 agent.num_envs=3 agent.gamma=0.9"
NORMALISED = "agent.normalise_observations=true agent.normalise_rewards=true"


def started(config):
    env = config.env.make_env(Setup(config.agent.num_envs, config.reward))
    env.reset(seed=0)
    return env


def learner_of(config, advances=0):
    learner = config.agent.learner(started(config), 0, 10**6, "cpu")
    for _ in range(advances):
        learner.advance()
    return learner


def stock_env(config):
    adapter = Adapter(started(config), reward_scale=config.agent.reward_scale)
    return VecNormalize(adapter, clip_obs=np.inf, clip_reward=50, gamma=0.9, epsilon=1e-6)


def rows(batch):
    """The next observation of a terminated episode is never used."""
    following = batch.next_observations * (1 - batch.dones)
    parts = (batch.observations, batch.actions, batch.rewards, batch.dones, batch.discounts)
    return torch.cat([*parts, following], dim=1).numpy()


@given(st.integers(1, 6), st.integers(1, 70), st.sampled_from([30, 10**4]))
def test_every_sample_is_one_that_the_stock_buffer_gives(configure, n_steps, steps, size):
    line = f"agent=dqn agent.n_steps={n_steps} agent.buffer_size={size} agent.learning_starts=1e6"
    config = configure(f"{CARTPOLE} {NORMALISED} {line}")
    learner, env = learner_of(config), stock_env(config)
    spaces = (env.observation_space, env.action_space)
    stock = NStepReplayBuffer(999, *spaces, n_envs=3, n_steps=n_steps, gamma=0.9, device="cpu")
    env.reset()
    for _ in range(steps):
        learner.advance()
        actions, obs = learner.model.held_actions, env.get_original_obs()
        _, _, dones, infos = env.step(actions)
        following = env.get_original_obs()
        for i, info in enumerate(infos):
            if "terminal_observation" in info:
                following[i] = env.unnormalize_obs(info["terminal_observation"])
        stock.add(obs, following, actions, env.get_original_reward(), dones, infos)

    theirs = np.unique(rows(stock.sample(60 * steps, env)), axis=0)
    ours, counts = np.unique(
        rows(learner.model.replay_buffer.sample(600 * steps)), axis=0, return_counts=True
    )
    gaps = np.abs(ours[:, None] - theirs).max(axis=2)
    assert len(theirs) == 3 * steps and gaps.min(axis=1).max() < 1e-3
    assert len(ours) >= min(3 * steps, size) and counts.min() > 0.5 * counts.mean()


def test_a_rollout_is_the_one_that_stock_ppo_collects(configure):
    config = configure(f"{CARTPOLE} {NORMALISED} agent=ppo agent.rollout_steps=180")
    learner = learner_of(config)
    ours = learner.model.rollout_buffer
    with torch.no_grad():
        learner._collect(ours)

    layers = {"net_arch": config.agent.net_arch(), "activation_fn": torch.nn.Tanh}
    options = {"gamma": 0.9, "gae_lambda": config.agent.gae_lambda, "policy_kwargs": layers}
    stock = sb3.PPO("MlpPolicy", stock_env(config), n_steps=60, batch_size=60, **options)
    stock.policy.load_state_dict(learner.model.policy.state_dict())
    replayed = iter(torch.as_tensor(ours.actions[..., 0]).long())
    stock.policy.forward = lambda obs: (
        actions := next(replayed),
        *stock.policy.evaluate_actions(obs, actions)[:2],
    )
    _, callback = stock._setup_learn(180)
    stock.collect_rollouts(stock.env, callback, stock.rollout_buffer, 60)
    for name in ("observations", "log_probs", "rewards", "advantages", "returns"):
        assert getattr(ours, name) == pytest.approx(getattr(stock.rollout_buffer, name), abs=1e-3)


def test_no_chain_spans_two_episodes_or_the_resumption_of_a_foreign_task(configure):
    line = "env=constant env.kwargs.counting=true agent=dqn agent.normalise_observations=false"
    config = configure(f"{line} agent.num_envs=1 agent.n_steps=9 agent.gamma=0.5")
    stopped, resumed = learner_of(config, 7), learner_of(config)
    resumed.env.load_state(stopped.env.state())
    resumed.load_weights(stopped.weights())
    resumed.load_state(stopped.state())
    resumed.advance()
    batch = resumed.model.replay_buffer.sample(500)
    (episode, step), (next_episode, next_step) = batch.observations.T, batch.next_observations.T
    assert (episode == next_episode).all() and not batch.dones.any()
    assert (batch.discounts[:, 0] == 0.5 ** (next_step - step)).all()
    assert set(next_step.tolist()) == {5, 2, 1}  # the time limit, the stop, and the latest step
