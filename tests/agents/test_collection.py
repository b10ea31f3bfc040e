"""Batched collection, normalisation and replay against stock Stable-Baselines3's."""

import numpy as np
import pytest
import stable_baselines3 as sb3
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from stable_baselines3.common.buffers import NStepReplayBuffer
from stable_baselines3.common.vec_env import VecNormalize

from rlexp.agents import sb3_names
from rlexp.agents.deep.normaliser import BoundedMeanStd
from rlexp.agents.sb3_export import stock_layers
from rlexp.agents.stock.adapter import Adapter
from rlexp.core.task import Setup

# Its episodes end both ways, and often.
CARTPOLE = "env=cartpole env.max_steps=14 agent.num_envs=3 agent.gamma=0.9 agent.reward_scale=1"
NORMALISED = "agent.normalise_observations=true agent.normalise_rewards=true"


@given(st.lists(st.lists(st.floats(-50, 50), min_size=4, max_size=4), min_size=1, max_size=20))
def test_a_bounded_normaliser_never_scales_beyond_its_limit_and_resumes(batches):
    moments = BoundedMeanStd(np.zeros(1), np.ones(1), 2.0)
    for batch in batches:
        rows, resumed = np.array(batch)[:, None], BoundedMeanStd(np.zeros(1), np.ones(1), 2.0)
        resumed.load_state(moments.state())
        moments.update(rows)
        resumed.update(rows)
        assert abs((rows - moments.mean) * moments.factor).max() <= 2 + 1e-9
        np.testing.assert_equal(resumed.state(), moments.state())
    assert moments.var[0] == pytest.approx(np.var(batches), rel=1e-3, abs=0.1)


def stock_env(learner):
    env = learner.env.task.make_env(Setup(3, learner.env.setup.reward))
    env.reset(seed=0)
    return VecNormalize(Adapter(env), clip_obs=np.inf, clip_reward=50, gamma=0.9, epsilon=1e-6)


def rows(obs, actions, rewards, next_obs, discounts):
    """The next observation of a terminated episode is never used."""
    parts = (obs, actions, rewards, discounts, next_obs * (discounts.view(-1, 1) > 0))
    return np.unique(torch.column_stack(parts).numpy(), axis=0, return_counts=True)


@given(st.integers(1, 6), st.integers(1, 70), st.sampled_from([30, 10**4]))
@settings(max_examples=14)
def test_every_sample_is_one_that_the_stock_buffer_gives(learner_for, n_steps, steps, size):
    line = f"agent=dqn agent.n_steps={n_steps} agent.buffer_size={size} agent.learning_starts=1e6"
    learner = learner_for(f"{CARTPOLE} {NORMALISED} {line} agent.traced=false")
    env = stock_env(learner)
    spaces = (env.observation_space, env.action_space)
    stock = NStepReplayBuffer(999, *spaces, n_envs=3, n_steps=n_steps, gamma=0.9, device="cpu")
    env.reset()
    for _ in range(steps):
        learner.advance()
        actions, obs = learner.held_actions, env.get_original_obs()
        _, _, dones, infos = env.step(actions)
        following = env.get_original_obs()
        for i, info in enumerate(infos):
            if "terminal_observation" in info:
                following[i] = env.unnormalize_obs(info["terminal_observation"])
        stock.add(obs, following, actions, env.get_original_reward(), dones, infos)

    obs, actions, next_obs, dones, rewards, discounts = stock.sample(60 * steps, env)
    theirs, _ = rows(obs, actions, rewards, next_obs, discounts * (1 - dones))
    ours, counts = rows(*learner.buffer.sample(600 * steps))
    gaps = np.abs(ours[:, None] - theirs).max(axis=2)
    assert len(theirs) == 3 * steps and gaps.min(axis=1).max() < 1e-3
    assert len(ours) >= min(3 * steps, size) and counts.min() > 0.5 * counts.mean()


def test_a_rollout_is_the_one_that_stock_ppo_collects(learner_for):
    learner = learner_for(f"{CARTPOLE} {NORMALISED} agent=ppo agent.rollout_steps=180")
    with torch.no_grad():
        ours, agent = learner.collect(), learner.agent

    options = {"gamma": 0.9, "gae_lambda": agent.gae_lambda, "policy_kwargs": stock_layers(agent)}
    stock = sb3.PPO("MlpPolicy", stock_env(learner), n_steps=60, batch_size=60, **options)
    stock.policy.load_state_dict(sb3_names.as_stock(learner.model.state_dict(), len(agent.hidden)))
    replayed = iter(torch.as_tensor(ours.actions))
    stock.policy.forward = lambda obs: (
        actions := next(replayed),
        *stock.policy.evaluate_actions(obs, actions)[:2],
    )
    _, callback = stock._setup_learn(180)
    stock.collect_rollouts(stock.env, callback, theirs := stock.rollout_buffer, 60)
    assert ours.obs.floats == pytest.approx(theirs.observations.reshape(180, 4), abs=1e-3)
    for name in ("log_probs", "rewards", "advantages", "returns"):
        assert getattr(ours, name) == pytest.approx(getattr(theirs, name), abs=1e-3)


@given(st.integers(2, 20), st.integers(1, 12), st.integers(1, 40))
def test_sequences_repeat_the_steps_that_the_lstm_took(learner_for, steps, length, batch_size):
    line = f"agent.rollout_steps={3 * steps} agent.memory_steps={length} agent.traced=false"
    line += " agent=ppo agent.memory=lstm agent.memory_size=4 agent.epochs=1"
    learner, seen = learner_for(f"{CARTPOLE} {line}", 1), set()
    with torch.no_grad():
        for batch in learner.collect().minibatches(batch_size):
            policy, values, _ = learner.model(batch.obs, batch.state, batch.starts)
            assert torch.allclose(policy.log_prob(batch.actions), batch.log_probs, atol=1e-5)
            assert torch.allclose(values, batch.values, atol=1e-5)
            seen |= set(map(tuple, batch.obs.tolist()))
    assert len(seen) == 3 * steps


def test_no_chain_spans_two_episodes_or_the_resumption_of_a_foreign_task(learner_for):
    line = "env=constant env.kwargs.counting=true agent=dqn agent.normalise_observations=false"
    line += " agent.num_envs=1 agent.n_steps=9 agent.gamma=0.5"
    stopped, resumed = learner_for(line, 7), learner_for(line)
    resumed.env.load_state(stopped.env.state())
    resumed.load_weights(stopped.weights())
    resumed.load_state(stopped.state())
    resumed.advance()
    batch = resumed.buffer.sample(500)
    (episode, step), (next_episode, next_step) = batch.obs.T, batch.next_obs.T
    assert (episode == next_episode).all()
    assert (batch.discounts == 0.5 ** (next_step - step)).all()
    assert set(next_step.tolist()) == {5, 2, 1}  # the time limit, the stop, and the latest step


@pytest.mark.parametrize(("task", "n_steps"), [("Pendulum-v1", 1), ("InvertedPendulum-v5", 3)])
def test_sac_takes_longer_returns_only_where_episodes_terminate(learner_for, task, n_steps):
    learner = learner_for(f"env=gym env.id={task} agent=sac agent.num_envs=1", 250)
    assert learner.episodes > 0 and learner.buffer.n_steps == n_steps


def test_an_excerpt_gives_another_buffer_the_same_transitions(learner_for):
    line = "env=cartpole agent=dqn agent.n_steps=1 agent.normalise_observations=false"
    old, new = learner_for(f"{line} env.max_steps=15", 20), learner_for(f"{line} agent.num_envs=5")
    new.buffer.add_excerpt(old.buffer.excerpt(10**6), new.stored)

    def transitions(buffer):
        obs, actions, _, next_obs, discounts = (part.numpy() for part in buffer.sample(9000))
        return np.unique(
            np.c_[obs, actions, next_obs * (discounts[:, None] > 0), discounts], axis=0
        )

    assert len(transitions(new.buffer)) == 320 and 0 in transitions(new.buffer)[:, -1]
    np.testing.assert_array_equal(transitions(new.buffer), transitions(old.buffer))
