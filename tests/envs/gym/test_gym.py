import os
import sys
from contextlib import closing

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import rlexp
from rlexp.core.actions import random_actions
from rlexp.core.errors import InputError
from rlexp.core.task import Setup
from rlexp.envs.gym.env_group import RemoteEnvGroup
from rlexp.envs.gym.spaces import SpaceAdapter


@pytest.mark.parametrize("name", ["CartPole-v1", "Pendulum-v1", "Blackjack-v1", "FrozenLake-v1"])
def test_an_episode_is_the_one_that_gymnasium_gives(name):
    ours, theirs = rlexp.make_vec("gym", 1, [f"env.id={name}"]), gymnasium.make(name)
    ours.autoreset = False
    obs, _ = ours.reset(options={"keys": np.array([7 << 32], np.uint64)})
    expected, rng = theirs.reset(seed=7)[0], np.random.default_rng(0)
    while ours.live[0]:
        assert np.array_equal(obs[0], spaces.flatten(theirs.observation_space, expected))
        action = random_actions(ours.interface.actions, 1, rng)
        obs, *outcome, _ = ours.step(action)
        expected, *expected_outcome, _ = theirs.step(action[0])
        assert [column[0] for column in outcome] == expected_outcome


@pytest.mark.parametrize("task", ["env=cartpole", "env=lopsided"])
def test_a_slow_task_gives_the_same_episodes_on_three_cores_as_on_one(configure, task):
    config, histories = configure(f"{task} env.wrappers=[toys.Slow]"), []
    for cores in (1, 3):
        with closing(config.env.make_env(Setup(5, config.reward, cores=cores))) as env:
            assert sum(isinstance(group, RemoteEnvGroup) for group in env.groups) == cores - 1
            rng, history = np.random.default_rng(0), [env.reset(seed=0)[0]]
            for _ in range(40):
                history += env.step(random_actions(env.interface.actions, 5, rng))[:4]
                history += [env.success.copy(), env.episode_metrics()["own_return"]]
        histories.append(history)
    np.testing.assert_equal(*histories)


@pytest.mark.parametrize(("fault", "message"), [("raise", "the toy broke"), ("die", "died")])
def test_a_failure_in_another_process_is_reported(configure, fault, message):
    wrapper = f"{{_target_:toys.Slow,home:{os.getpid()},fault:{fault}}}"
    config = configure(f"env=constant env.wrappers=[{wrapper}]")
    with closing(config.env.make_env(Setup(4, config.reward, cores=2))) as env:
        env.reset(seed=0)
        with pytest.raises(RuntimeError, match=message):
            env.step(np.zeros(4, int))


def test_closing_ends_a_process_whose_task_hangs(configure):
    task = configure("env=constant env.kwargs.fault=hang env.checks=false").env
    remote = RemoteEnvGroup(task.make_one, task.adapter, range(1))
    remote.send("begin", np.zeros(1, int), np.zeros(1, np.uint64))
    remote.receive()
    remote.send("advance", np.zeros(1, int), np.zeros(1, int))
    remote.close()
    assert remote._process.returncode not in (None, 0)


def test_tile_codes_are_not_scaled_and_text_is_dropped():
    env = rlexp.make_vec("gym", 1, ["env.id=MiniGrid-Empty-5x5-v0"])
    image = env.reset(seed=0)[0][0, env.interface.columns(["image"])]
    assert [feature.name for feature in env.interface.features] == ["direction", "image"]
    assert np.array_equal(image, env.task.make_one().reset(seed=0)[0]["image"].ravel())


def test_wrappers_and_kwargs_apply(configure):
    wrapper = "{_target_:gymnasium.wrappers.RescaleAction,min_action:0.0,max_action:1.0}"
    line = f"env.wrappers=[gymnasium.wrappers.TimeAwareObservation,{wrapper}] env.kwargs.g=3"
    task = configure(f"env=pendulum {line}").env
    assert (task.interface().width, task.interface().actions.low[0]) == (4, 0)
    assert task.make_one().unwrapped.g == 3


def test_spaces_with_no_fixed_size_are_refused():
    with pytest.raises(InputError, match="Add a wrapper"):
        SpaceAdapter("x", spaces.Sequence(spaces.Discrete(2)), spaces.Discrete(2))


def test_a_missing_extra_gives_its_install_command(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "Box2D", None)
    for name in [name for name in sys.modules if name.startswith("gymnasium.envs.box2d")]:
        monkeypatch.delitem(sys.modules, name)
    result = cli("env=gym env.id=LunarLander-v3 agent=ppo")
    assert result.code == 2 and "pip install" in result.err and "box2d" in result.err


def test_a_reward_wrapper_changes_neither_success_nor_who_is_best(cli, workdir):
    clipped = "[{_target_:gymnasium.wrappers.ClipReward,min_reward:100}]"
    line = "env=cartpole agent=random episodes=20"
    plain, paid = (cli(f"{line} env.wrappers={w}").table("episodes.csv") for w in ("[]", clipped))
    assert (paid["return"] == 100 * plain["return"]).all() and not paid["success"].any()
    assert (paid["own_return"] == plain["return"]).all()
    report = cli("report runs figures=false").out
    assert "cannot be compared" in report and "Own return" in report
    assert "wrappers=[ClipReward(min_reward=100)]" in report


def test_tables_show_success_where_a_task_has_it(cli):
    assert "Success" in cli("env=lopsided agent=random").out
    assert "Success" not in cli("env=constant agent=random").out


def test_a_step_with_too_few_numbers_is_refused(cli):
    result = cli("env=constant env.kwargs.fault=short env.checks=false agent=random")
    assert result.code != 0 and "gave 1 numbers" in result.err


def test_sac_learns_the_same_whether_or_not_the_task_steps_beside_it(configure):
    config, results = (
        configure("env=pendulum agent=sac agent.learning_starts=8 env.wrappers=[toys.Slow]"),
        [],
    )
    for cores in (1, 2):
        with closing(
            config.env.make_env(Setup(4, config.reward, cores=cores, has_busy_learner=True))
        ) as env:
            assert isinstance(env.groups[0], RemoteEnvGroup) == (cores == 2)
            env.reset(seed=0)
            learner = config.agent.learner(env, 0, 80, "cpu")
            while env.steps < 80:
                learner.advance()
        results.append(learner.weights()["parameters"])
    np.testing.assert_equal(*results)


def test_a_class_needs_no_registration(cli):
    run = cli("env=gym env.id=toys:Constant env.max_steps=7 agent=random episodes=2")
    assert run.table("episodes.csv")["return"].tolist() == [7, 7]
    assert "file:toys.py" in run.summary["inputs"]["task"]
