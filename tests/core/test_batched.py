import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import rlexp
from rlexp.core.actions import random_actions
from rlexp.core.streams import draw_uniform
from rlexp.core.task import Setup

COUNTING = ["env.id=toys:Constant-v0", "env.kwargs.counting=true"]


def test_three_seeds_of_four_environments_have_twelve_streams():
    env = rlexp.make_vec("gym", 4, COUNTING)
    assert len({number for seed in range(3) for number in env.reset(seed=seed)[0][:, 0]}) == 12


def test_streams_are_uniform():
    streams = np.array([1], np.uint64)
    draws = [draw_uniform(streams, 0, 0.0, 1.0) for _ in range(5000)]
    assert stats.kstest(draws, "uniform").pvalue > 0.01


@pytest.mark.parametrize(
    "line",
    ["env=cartpole", "env=pong +aug=mirror", "env=maze", "env=fsracing"]
    + [f"+aug={aug}" for aug in ("mirror", "dropout", "[flicker,wrong_colours,false_cones]")],
)
def test_equal_seeds_and_actions_give_equal_episodes(configure, line):
    config = configure(f"{line} agent=random")

    def trajectory(seed):
        env = config.env.make_env(Setup(4, config.reward, config.aug))
        rng, frames = np.random.default_rng(0), [env.reset(seed=seed)[0]]
        frames += [env.step(random_actions(env.interface.actions, 4, rng))[0] for _ in range(60)]
        return np.array(frames)

    assert np.array_equal(trajectory(1), trajectory(1))
    assert "maze" in line or not np.array_equal(trajectory(1), trajectory(2))


def test_an_episode_restarts_in_the_step_that_ends_it():
    env = rlexp.make_vec("gym", 2, COUNTING)
    first, _ = env.reset(seed=0)
    for _ in range(5):
        obs, _, terminated, truncated, info = env.step(np.zeros(2))
    assert env.metadata["autoreset_mode"] == gymnasium.vector.AutoresetMode.SAME_STEP
    assert truncated.all() and not terminated.any()
    assert np.array_equal(info["final_obs"], first + np.array([0, 5]))
    assert (obs[:, 1] == 0).all() and (obs[:, 0] != first[:, 0]).all()


@given(frames=st.integers(1, 4), steps=st.integers(0, 12))
def test_stacked_frames_match_gymnasiums_wrapper(frames, steps):
    env = rlexp.make_vec("gym", 1, [*COUNTING, f"env.frame_stack={frames}"])
    theirs = gymnasium.wrappers.FrameStackObservation(env.task.make_one(), frames)
    ours, expected = env.reset(seed=0)[0], theirs.reset(seed=0)[0]
    for _ in range(steps):
        ours = env.step(np.zeros(1))[0]
        expected, _, _, truncated, _ = theirs.step(0)
        expected = theirs.reset()[0] if truncated else expected
    assert ours.reshape(frames, 2)[::-1, 1].tolist() == expected[:, 1].tolist()
