"""The hand-derived updates against stock Stable-Baselines3, on the same batches."""

import copy

import numpy as np
import pytest
import stable_baselines3 as sb3
import torch
from stable_baselines3.common.logger import Logger

from rlexp.agents.sb3.learner import ACTIVATIONS
from rlexp.agents.sb3.threads import side_by_side
from rlexp.core.task import Setup


def trained(config, advances, cores=1):
    env = config.env.make_env(Setup(config.agent.num_envs, config.reward, cores=cores))
    env.reset(seed=0)
    learner = config.agent.learner(env, 0, 10**6, "cpu")
    for _ in range(advances):
        learner.advance()
    return learner


def stock_twin(learner, **options):
    """The stock model with the same weights. Both start their optimisers afresh."""
    agent = learner.settings
    layers = {"net_arch": agent.net_arch(), "activation_fn": ACTIVATIONS[agent.activation]}
    layers["optimizer_kwargs"] = {"eps": agent.adam_eps, "amsgrad": agent.amsgrad}
    stock = getattr(sb3, agent.stock_model)(
        "MlpPolicy", learner.adapter, learning_rate=learner.model.lr, gamma=agent.gamma,
        policy_kwargs=layers, device="cpu", **options,
    )  # fmt: skip
    stock.set_logger(Logger(None, []))
    stock.policy.load_state_dict(learner.model.policy.state_dict())
    for adam in learner.model.optimisers.values():
        adam.load_state({"steps": 0, "moments": np.zeros_like(adam.state()["moments"])})
    return stock


def with_same_draws(*updates, buffer=None):
    for update in updates:
        torch.manual_seed(1)
        if buffer is not None:
            buffer.stream[:] = 1
        update()


def assert_alike(ours, theirs, part="grad", tolerance=1e-4):
    for (name, mine), stock in zip(ours.named_parameters(), theirs.parameters(), strict=True):
        mine, stock = getattr(mine, part), getattr(stock, part)
        assert stock.abs().max() > 0, name
        assert (mine - stock).abs().max() <= tolerance * stock.abs().max() + 1e-8, name


@pytest.mark.parametrize(
    "options", ["agent.n_steps=1 agent.activation=tanh", "agent.critic_hidden=[192,192]"]
)
def test_sac(configure, options):
    line = "env=pendulum agent=sac agent.actor_interval=1 agent.adam_eps=1e-8"
    learner = trained(configure(f"{line} {options}"), 300)
    ours = learner.model
    temperature = ours.log_temperature.exp().item()
    stock = stock_twin(learner, ent_coef=f"auto_{temperature}", tau=ours.tau)
    stock.replay_buffer = ours.replay_buffer
    # The stock actor's backward pass adds to the critics' gradients, so look before it does.
    critic = copy.deepcopy(stock.critic)

    def keep_gradients(*_):
        for kept, live in zip(critic.parameters(), stock.critic.parameters(), strict=True):
            kept.grad = live.grad.clone()

    stock.critic.optimizer.register_step_pre_hook(keep_gradients)
    with_same_draws(
        torch.no_grad()(lambda: ours.train(1, 256)),
        lambda: stock.train(1, 256),
        buffer=ours.replay_buffer,
    )
    assert_alike(ours.critic, critic)
    assert_alike(ours.actor, stock.actor, tolerance=1e-3)
    assert_alike(ours.critic_target, stock.critic_target, "data")
    assert ours.log_temperature.item() == pytest.approx(stock.log_ent_coef.item(), abs=1e-5)


@pytest.mark.parametrize("options", ["agent.amsgrad=true", "agent.max_grad_norm=0.01"])
def test_dqn_over_several_steps_of_adam(configure, options):
    line = "env=cartpole agent=dqn agent.target_interval=1000 agent.normalise_observations=false"
    learner = trained(configure(f"{line} agent.reward_scale=0.4 agent.adam_eps=1e-4 {options}"), 90)
    ours = learner.model
    stock = stock_twin(learner, max_grad_norm=learner.settings.max_grad_norm)
    stock.replay_buffer = ours.replay_buffer
    with_same_draws(
        torch.no_grad()(lambda: ours.train(5, 64)),
        lambda: stock.train(5, 64),
        buffer=ours.replay_buffer,
    )
    assert_alike(ours.q_net, stock.q_net, tolerance=1e-3)
    assert_alike(ours.q_net, stock.q_net, "data")


@pytest.mark.parametrize("env", ["acrobot", "lopsided"])
def test_ppo_with_clipped_ratios(configure, env):
    line = "agent.rollout_steps=512 agent.batch_size=512 agent.epochs=1 agent.lr=0.02"
    learner = trained(configure(f"env={env} agent=ppo agent.entropy_weight=0.05 {line}"), 3)
    ours = learner.model
    stock = stock_twin(learner, n_steps=ours.n_steps, batch_size=512, n_epochs=1, ent_coef=0.05)
    stock.rollout_buffer = copy.deepcopy(ours.rollout_buffer)
    stock.rollout_buffer.full = True
    with_same_draws(torch.no_grad()(ours.train), stock.train)
    assert stock.logger.name_to_value["train/clip_fraction"] > 0.02
    assert_alike(ours.policy, stock.policy)


@pytest.mark.parametrize("env", ["acrobot", "lopsided"])
def test_ppo_acts_by_the_stock_distribution(configure, env):
    learner = trained(configure(f"env={env} agent=ppo agent.lr=0.01"), 1)
    obs = torch.as_tensor(learner.model._last_obs[:1]).repeat(20_000, 1)
    stock = stock_twin(learner).policy
    with torch.no_grad():
        actions, log_probs = map(torch.as_tensor, learner.model.act(obs))
        values = torch.as_tensor(learner.model.values(obs.numpy()))[:, None]
        stock_values, stock_log_probs, entropy = stock.evaluate_actions(obs, actions)
    assert torch.allclose(log_probs, stock_log_probs, atol=1e-4)
    assert torch.allclose(values, stock_values, atol=1e-4)
    assert -log_probs.mean().item() == pytest.approx(entropy[0].item(), abs=0.03)


def test_a_second_core_changes_no_bit_of_ppo(configure):
    config = configure("env=fsracing agent=ppo env.tracks.train=builtin")
    alone, shared = (trained(config, 2, cores) for cores in (1, 2))
    assert shared.model.both is side_by_side
    np.testing.assert_equal(alone.weights(), shared.weights())


@pytest.mark.parametrize("agent", ["dqn", "sac", "ppo"])
def test_a_time_limit_is_not_an_ending(configure, agent):
    """Reward 1 and gamma 0.9 are worth 10; ending at the limit of 5 steps would give about 3."""
    line = f"env=constant agent={agent} agent.gamma=0.9 agent.lr=0.01 agent.hidden=[8]"
    line += " agent.normalise_rewards=false agent.normalise_observations=false "
    line += {
        "dqn": "agent.tau=0.5",
        "sac": "env.kwargs.continuous=true agent.tau=0.5 agent.temperature=1e-4",
        "ppo": "agent.rollout_steps=160 agent.batch_size=32",
    }[agent]
    policy = trained(configure(line), 25 if agent == "ppo" else 600).model.policy
    zeros = torch.zeros(1, 2)
    with torch.no_grad():
        if agent == "sac":
            value = policy.critic(zeros, zeros[:, :1])[0]
        else:
            value = policy.q_net(zeros).max() if agent == "dqn" else policy.predict_values(zeros)
    assert value.item() == pytest.approx(10, abs=0.5)


def test_dqn_flips_a_coin_for_each_environment(configure):
    line = "env=constant agent=dqn agent.num_envs=2000 agent.learning_starts=0"
    model = trained(configure(f"{line} agent.epsilon.start=0.4 agent.epsilon.end=0.4"), 1).model
    with torch.no_grad():
        share = model._sample_action()[0].mean()
    assert min(share, 1 - share) == pytest.approx(0.2, abs=0.03)
