"""Quick seeded runs that a broken update, or broken tuning, would fail."""

import pytest

SPOT = "env=gym env.id=senses:Spot-v0 agent.num_envs=16 agent.batch_size=64 agent.lr=0.002"
EARLY = "agent.learning_starts=200"


@pytest.mark.parametrize(
    ("line", "at_least"),
    [
        ("env=pendulum agent=sac train.steps=8000", -300),  # at random: -1,200
        ("env=pendulum agent=ddpg train.steps=8000", -400),
        ("env=cartpole agent=dqn train.steps=20000", 150),  # at random: 22
        ("env=cartpole agent=ppo train.steps=20000", 200),
        # At random, and without sight or memory: 0.5.
        (f"{SPOT} env.kwargs.mixed=true agent=dqn {EARLY} train.steps=5000", 0.9),
        (f"{SPOT} env.kwargs.value=3 agent=ppo agent.rollout_steps=256 train.steps=2000", 0.9),
        (f"{SPOT} env.kwargs.continuous=true agent=sac {EARLY} train.steps=2000", 0.9),
        (
            "env=gym env.id=senses:Recall-v0 agent=ppo agent.memory=lstm agent.rollout_steps=256 "
            "agent.num_envs=32 agent.lr=0.005 train.steps=5000",
            0.95,
        ),
    ],
)
def test_it_learns(cli, line, at_least):
    result = cli(f"{line} train.validations=1 env.validation_episodes=1 episodes=20")
    assert result.summary["suites"]["test"]["return"] >= at_least


def test_ppo_imitates_its_teacher(cli):
    line = "env=fsracing agent=ppo env.tracks.train=circuit_04 env.tracks.validation=circuit_04"
    line += " agent.num_envs=64 agent.rollout_steps=1024 agent.batch_size=256 train.steps=4e4"
    line += " train.validations=1 suite=validation episodes=10"
    taught = cli(
        line, "agent.teacher=pursuit", "agent.teacher_share=1", "reward.progress=0"
    )  # only the teacher says go
    assert taught.summary["suites"]["validation"]["success"] >= 0.5


def test_a_racer_learns_to_lap_with_the_headlines_tuning(cli):
    line = "env=fsracing agent=sac env.tracks.train=circuit_02 env.tracks.validation=circuit_02"
    line += " agent.num_envs=256 train.steps=4e5 train.validations=1 suite=validation episodes=10"
    assert cli(line).summary["suites"]["validation"]["success"] >= 0.5
