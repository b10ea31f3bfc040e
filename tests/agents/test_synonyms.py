"""Options that are given under another library's names get advice that holds."""

import re

import pytest
import sb3_contrib
import stable_baselines3 as sb3

from rlexp.agents.stock.builder import parameters
from rlexp.core.text import dotted

# Arguments of Stable-Baselines3's DQN, SAC and PPO that have no counterpart in rlexp's own.
WITHOUT_COUNTERPART = {
    *("env", "verbose", "tensorboard_log", "stats_window_size", "_init_setup_model"),
    *("replay_buffer_class", "replay_buffer_kwargs", "optimize_memory_usage"),
    *("rollout_buffer_class", "rollout_buffer_kwargs", "clip_range_vf"),
    *("action_noise", "use_sde", "sde_sample_freq", "use_sde_at_warmup"),
}
OWN_AGENTS = {"dqn": "env=cartpole", "sac": "env=pendulum", "ppo": "env=cartpole"}
PRESETS = [sb3.A2C, sb3.TD3, sb3_contrib.TQC, sb3_contrib.CrossQ, sb3_contrib.QRDQN]
PRESETS += [sb3_contrib.RecurrentPPO, sb3_contrib.MaskablePPO]


def keys_named_by(agent):
    return set(re.findall(r"(?:agent|train)(?:\.\w+)+", " ".join(agent.synonyms.values())))


@pytest.mark.parametrize("name", OWN_AGENTS)
def test_each_stock_argument_is_an_option_or_gets_advice(configure, name):
    agent = configure(f"{OWN_AGENTS[name]} agent={name}").agent
    options, theirs = type(agent).model_fields.keys(), parameters(getattr(sb3, name.upper()))
    assert theirs.keys() - options - agent.synonyms.keys() <= WITHOUT_COUNTERPART
    assert options.isdisjoint(agent.synonyms)


@pytest.mark.parametrize("name", OWN_AGENTS)
def test_advice_names_only_keys_that_exist(configure, name):
    config = configure(f"{OWN_AGENTS[name]} agent={name}")
    assert {"agent.lr"} < keys_named_by(config.agent) <= dotted(config.dump()).keys()


def test_advice_for_stock_agents_names_only_arguments_that_a_preset_has(configure):
    config = configure("env=pendulum agent=td3")
    known = set(dotted(config.dump()))
    for algorithm in PRESETS:
        known |= {f"agent.kwargs.{name}" for name in parameters(algorithm)}
        for policy in algorithm.policy_aliases.values():
            known |= {f"agent.kwargs.policy_kwargs.{name}" for name in parameters(policy)}
    assert {"agent.kwargs.tau"} < keys_named_by(config.agent) <= known
    assert type(config.agent).model_fields.keys().isdisjoint(config.agent.synonyms)


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("env=cartpole agent=ppo agent.n_steps=128", "rollout_steps, which is n_steps × num_envs"),
        ("env=cartpole agent=dqn agent.exploration_fraction=0.1", "Use agent.epsilon.share."),
        ("env=cartpole agent=ppo agent.policy_kwargs.net_arch=[8]", "Use agent.hidden"),
        ("env=pendulum agent=gentle agent.ent_coef=0.1", "Use agent.temperature"),
        ("env=pendulum agent=td3 agent.lr=0.1", "Use agent.kwargs.learning_rate"),
        ("env=pendulum agent=td3 agent.gamma=0.9", "Use agent.kwargs.gamma."),
    ],
)
def test_the_message_names_our_key(cli, line, advice):
    result = cli(line)
    assert result.code == 2 and "has no option" in result.err and advice in result.err
