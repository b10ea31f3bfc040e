"""The updates against stock Stable-Baselines3, on the same batches."""

import copy
from types import SimpleNamespace

import numpy as np
import pytest
import stable_baselines3 as sb3
import torch
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.type_aliases import ReplayBufferSamples

from rlexp.agents import sb3_names
from rlexp.agents.sb3_export import stock_layers
from rlexp.agents.stock.adapter import Adapter


def under_stock_names(learner, tensors):
    return sb3_names.as_stock(tensors, len(learner.agent.hidden))


def stock_twin(learner, **options):
    """The stock model with the same weights. Both start their optimisers afresh."""
    agent = learner.agent
    adam = {"optimizer_kwargs": {"eps": agent.adam_eps, "amsgrad": agent.amsgrad}}
    stock = getattr(sb3, agent.stock_model)(
        "MlpPolicy", Adapter(learner.env), learning_rate=learner.optimiser.lr, gamma=agent.gamma,
        policy_kwargs=stock_layers(agent) | adam, device="cpu", **options,
    )  # fmt: skip
    stock.set_logger(Logger(None, []))
    stock.policy.load_state_dict(under_stock_names(learner, learner.model.state_dict()))
    for adam in learner.optimiser.adams.values():
        adam.load_state({"steps": 0, "moments": np.zeros_like(adam.state()["moments"])})
    return stock


def serve(stock, batches):
    def sample(*_, **__):
        obs, actions, rewards, next_obs, discounts = next(remaining)
        columns = [part.reshape(len(obs), -1) for part in (actions, discounts == 0, rewards)]
        actions, dones, rewards = columns
        return ReplayBufferSamples(
            obs, actions, next_obs, dones.float(), rewards, discounts[:, None]
        )

    remaining = iter(batches)
    stock.replay_buffer = SimpleNamespace(sample=sample)


def gradients(learner):
    names = {parameter: name for name, parameter in learner.model.named_parameters()}
    adams = learner.optimiser.adams.values()
    found = {names[p]: g for a in adams for p, g in zip(a.parameters, a.gradients, strict=True)}
    return under_stock_names(learner, found)


def stock_gradients(module, prefix=""):
    return {prefix + name: parameter.grad.clone() for name, parameter in module.named_parameters()}


def assert_alike(ours, theirs, tolerance=1e-4):
    assert theirs
    for name, stock in theirs.items():
        assert stock.abs().max() > 0, name
        assert (ours[name] - stock).abs().max() <= tolerance * stock.abs().max() + 1e-8, name


def assert_logged_alike(learner, stock, **names):
    for ours, theirs in names.items():
        expected = stock.logger.name_to_value[f"train/{theirs}"]
        assert learner.statistics()[ours] == pytest.approx(expected, rel=1e-3, abs=1e-5), ours


@pytest.mark.parametrize(
    "options",
    ["agent.n_steps=1 agent.activation=tanh", "agent.critic_hidden=[96,48] agent.traced=false"],
)
def test_sac(learner_for, monkeypatch, options):
    learner = learner_for(f"env=pendulum agent=sac agent.actor_interval=1 {options}", 300)
    model, batch = learner.model, learner.buffer.sample(256)
    stock = stock_twin(learner, ent_coef=f"auto_{model.temperature}", tau=learner.agent.tau)
    serve(stock, [batch])
    # The stock actor's backward pass adds to the critics' gradients, so look before it does.
    theirs = {}
    stock.critic.optimizer.register_step_pre_hook(
        lambda *_: theirs.update(stock_gradients(stock.critic, "critic."))
    )
    torch.manual_seed(1)
    noises = [torch.randn(256, 1), torch.randn(256, 1)]  # the stock actor draws first, ours last
    monkeypatch.setattr(
        torch.distributions.normal, "_standard_normal", lambda *_, **__: noises.pop()
    )
    stock.train(1, 256)
    torch.manual_seed(1)
    with torch.no_grad():
        learner.agent.update(model, batch, learner.optimiser)

    assert_alike(gradients(learner), theirs)
    assert_alike(gradients(learner), stock_gradients(stock.actor, "actor."), 1e-3)
    targets = stock.critic_target.state_dict(prefix="critic_target.")
    assert_alike(under_stock_names(learner, model.state_dict()), targets)
    assert model.log_temperature.item() == pytest.approx(stock.log_ent_coef.item(), abs=1e-5)
    assert_logged_alike(learner, stock, critic_loss="critic_loss", actor_loss="actor_loss")


@pytest.mark.parametrize("options", ["agent.amsgrad=true", "agent.max_grad_norm=0.01"])
def test_dqn_over_several_steps_of_adam(learner_for, options):
    line = "env=cartpole agent=dqn agent.target_interval=1000 agent.normalise_observations=false"
    learner = learner_for(f"{line} agent.reward_scale=0.4 agent.adam_eps=1e-4 {options}", 90)
    stock = stock_twin(learner, max_grad_norm=learner.agent.max_grad_norm)
    batches = [learner.buffer.sample(64) for _ in range(5)]
    serve(stock, batches)
    stock.train(5, 64)
    for batch in batches:
        with torch.no_grad():
            learner.agent.update(learner.model, batch, learner.optimiser)
    assert_alike(gradients(learner), stock_gradients(stock.q_net, "q_net."), 1e-3)
    assert_alike(under_stock_names(learner, learner.model.state_dict()), stock.policy.state_dict())


def stock_ppo_on_the_same_rollout(learner, **options):
    rollout = learner.rollout
    stock = stock_twin(learner, n_steps=rollout.shape[0], batch_size=512, **options)
    buffer = stock.rollout_buffer
    buffer.observations[:] = rollout.obs.floats.reshape(buffer.observations.shape)
    buffer.actions[:] = rollout.actions.reshape(buffer.actions.shape)
    for name in ("log_probs", "values", "advantages", "returns"):
        getattr(buffer, name)[:] = getattr(rollout, name)
    buffer.full = True
    return stock


ONE_BATCH = "agent=ppo agent.rollout_steps=512 agent.batch_size=512"


LIKE_STOCK = ["acrobot", "gym env.id=LunarLanderContinuous-v3 agent.layer_norm=false"]


@pytest.mark.parametrize("env", LIKE_STOCK, ids=["discrete", "continuous"])
def test_ppo_with_clipped_ratios(learner_for, env):
    line = f"env={env} {ONE_BATCH} agent.epochs=1 agent.lr=0.02 agent.entropy_weight=0.05"
    learner = learner_for(line, 3)
    stock = stock_ppo_on_the_same_rollout(learner, n_epochs=1, ent_coef=0.05)
    stock.train()
    with torch.no_grad():
        learner.agent.update(learner.model, learner.rollout, learner.optimiser)
    logged = stock.logger.name_to_value
    assert logged["train/clip_fraction"] > 0.02
    assert_alike(gradients(learner), stock_gradients(stock.policy))
    same_names = ("value_loss", "approx_kl", "clip_fraction", "explained_variance")
    assert_logged_alike(learner, stock, **{name: name for name in same_names})
    assert_logged_alike(learner, stock, policy_loss="policy_gradient_loss")
    assert learner.statistics()["entropy"] == pytest.approx(-logged["train/entropy_loss"], rel=1e-4)


def test_target_kl_stops_ppo_where_it_stops_the_stock_one(learner_for):
    line = f"env=acrobot {ONE_BATCH} agent.epochs=40 agent.lr=0.001 agent.target_kl=0.002"
    learner = learner_for(line, 1)
    with learner.generators, torch.no_grad():
        learner.collect()
        stock = stock_ppo_on_the_same_rollout(learner, n_epochs=40, target_kl=0.002)
        learner.agent.update(learner.model, learner.rollout, learner.optimiser)
    stock.train()
    steps = learner.optimiser.adams["all"].state()["steps"]
    assert 1 < steps == next(iter(stock.policy.optimizer.state.values()))["step"] < 40


@pytest.mark.parametrize("env", LIKE_STOCK, ids=["discrete", "continuous"])
def test_ppo_acts_by_the_stock_distribution(learner_for, env):
    learner = learner_for(f"env={env} agent=ppo agent.lr=0.01", 1)
    obs, stock = learner.rows[:1].repeat(20_000, 0), stock_twin(learner).policy
    with torch.no_grad():
        outputs = learner.act(obs, obs[:, :0].copy(), np.zeros(len(obs), np.float32))
        actions, log_probs, values, _ = map(torch.tensor, outputs)
        stock_values, stock_log_probs, entropy = stock.evaluate_actions(torch.tensor(obs), actions)
    assert torch.allclose(log_probs, stock_log_probs, atol=1e-4)
    assert torch.allclose(values, stock_values[:, 0], atol=1e-4)
    assert -log_probs.mean().item() == pytest.approx(entropy[0].item(), abs=0.03)


def test_a_second_core_changes_no_bit_of_ppo(learner_for):
    line = "env=fsracing agent=ppo env.tracks.train=builtin agent.rollout_steps=2048"
    alone, shared = (learner_for(line, 2, cores=cores) for cores in (1, 2))
    (traced,) = shared.optimiser._programs.values()
    assert [len(program._lanes) for program in traced.programs.values()] == [2]
    np.testing.assert_equal(alone.weights(), shared.weights())
    assert list(alone.statistics().items()) == list(shared.statistics().items())


@pytest.mark.parametrize(
    "line", ["env=fsracing agent=sac env.tracks.train=builtin", "env=pong agent=dqn"]
)
def test_updates_on_a_second_core_change_no_bit_of_a_checkpoint(learner_for, line):
    line += " agent.num_envs=64 agent.learning_starts=300"
    alone, shared = (learner_for(line, 40, cores=cores) for cores in (1, 2))
    assert shared.buffer._ahead and not alone.buffer._ahead
    np.testing.assert_equal(alone.weights(), shared.weights())
    np.testing.assert_equal(alone.state(), shared.state())


@pytest.mark.parametrize("agent", ["dqn", "sac", "ppo"])
def test_a_time_limit_is_not_an_ending(learner_for, agent):
    """Reward 1 and gamma 0.9 are worth 10; ending at the limit of 5 steps would give about 3."""
    line = f"env=constant agent={agent} agent.gamma=0.9 agent.lr=0.01 agent.hidden=[8]"
    line += " agent.normalise_rewards=false agent.normalise_observations=false "
    line += "agent.layer_norm=false agent.reward_scale=1 agent.num_envs=16 "
    line += "agent.learning_starts=100 agent.gradient_steps=1 " * (agent != "ppo")
    line += {
        "dqn": "agent.tau=0.5",
        "sac": "env.kwargs.continuous=true agent.tau=0.5 agent.temperature=1e-4",
        "ppo": "agent.rollout_steps=160 agent.batch_size=32 agent.activation=tanh",
    }[agent]
    learner = learner_for(line, 25 if "ppo" in agent else 600)
    value = learner.rollout.values.mean() if "ppo" in agent else learner.statistics()["q_value"]
    assert value == pytest.approx(10, abs=0.5)


def test_an_action_gap_lowers_the_target_of_all_but_the_best_action(learner_for):
    learner = learner_for("env=cartpole agent=dqn agent.action_gap=0.5", 5)
    model, batch = learner.model, learner.buffer.sample(64)
    plain = learner.agent.model_copy(update={"action_gap": 0.0}).td_target(model, batch)
    left, right = model.targets.q(batch.obs).T
    lead_of_other = torch.where(batch.actions == 0, right - left, left - right)
    assert 0 < (lead_of_other > 0).sum() < 64
    expected = plain - 0.5 * lead_of_other.relu()
    torch.testing.assert_close(learner.agent.td_target(model, batch), expected)


def test_dqn_flips_a_coin_for_each_environment(learner_for):
    line = "env=constant agent=dqn agent.num_envs=2000 agent.learning_starts=0"
    learner = learner_for(f"{line} agent.epsilon.start=0.4 agent.epsilon.end=0.4", 1)
    share = learner.choose_actions().mean()
    assert min(share, 1 - share) == pytest.approx(0.2, abs=0.03)


def test_the_lstm_is_torchs_own_and_forgets_as_an_episode_starts(learner_for):
    ours = copy.deepcopy(learner_for("env=cartpole agent=ppo agent.memory=lstm").model.memory)
    cell, order = torch.nn.LSTMCell(64, 64), torch.arange(256).view(4, 64)[[1, 0, 3, 2]].ravel()
    tensors = (ours.from_input.weight, ours.from_hidden.weight, ours.from_input.bias)
    names = ("weight_ih", "weight_hh", "bias_ih")
    cell.load_state_dict(
        {name: tensor[order] for name, tensor in zip(names, tensors, strict=True)}
        | {"bias_hh": torch.zeros(256)}
    )
    torch.manual_seed(0)
    obs, state, starts = torch.randn(6, 3, 4), torch.randn(3, 128), torch.rand(6, 3) < 0.3
    outputs, _ = ours(obs.flatten(0, 1), state, starts.ravel().float())
    for t in range(6):
        state = torch.cat(cell(ours.embed(obs[t]), (state * ~starts[t, :, None]).chunk(2, 1)), 1)
        assert torch.allclose(outputs.view(6, 3, 128)[t, :, 64:], state[:, :64], atol=1e-5)


@pytest.mark.parametrize(("progress", "delta"), [(0.0, 0.5), (0.5, 5.0)])
def test_sacs_robust_loss_is_twice_hubers_with_a_rising_threshold(configure, progress, delta):
    agent, errors = (
        configure("env=gym env.id=Pendulum-v1 agent=sac").agent,
        torch.linspace(-9, 9, 31),
    )
    loss = agent.squared(errors, SimpleNamespace(progress=torch.tensor(progress)))
    expected = torch.nn.functional.huber_loss(errors, 0 * errors, reduction="none", delta=delta)
    torch.testing.assert_close(loss, 2 * expected)
    assert agent.min_q(torch.tensor([[1.0], [5.0]])).item() == 2  # halfway from 1 to their mean
