"""`make_vec` against Gymnasium's contract for vector environments."""

import gymnasium
import numpy as np
import pytest

import rlexp

COUNTING = ["env.id=toys:Constant-v0", "env.kwargs.counting=true"]


def test_what_a_step_returns_outlasts_the_next_steps():
    env = gymnasium.make_vec("rlexp/Maze-v0", 3, overrides=["env.max_steps=2"])
    env.reset(seed=0)
    infos = [env.step(np.array([k % 4] * 3))[-1] for k in (1, 1, 3, 3)]
    assert "final_info" not in infos[0] and infos[1]["_final_info"].all()
    assert infos[1]["final_info"]["is_success"].tolist() == [False] * 3
    assert not np.array_equal(infos[1]["final_obs"], infos[3]["final_obs"])


def test_the_final_info_is_that_of_the_episode_that_ended():
    env = rlexp.make_vec("gym", 2, ["env.id=quirks:Pump-v0", "env.info.power=sum"])
    env.reset(seed=0)
    info = [env.step(np.array([1, 0]))[-1] for _ in range(3)][-1]
    assert info["final_info"]["power"].tolist() == [6, 0] and info["final_info"]["_power"].all()


def test_a_mask_resets_only_its_slots_and_a_list_seeds_each():
    env = rlexp.make_vec("gym", 3, COUNTING)
    first = env.reset(seed=[5, 6, 5])[0]
    assert first[0, 0] == first[2, 0] != first[1, 0]
    assert first[1, 0] == rlexp.make_env("gym", COUNTING).reset(seed=6)[0][0]
    env.step(np.zeros(3))
    obs = env.reset(options={"reset_mask": np.array([False, True, False])})[0]
    assert obs[:, 1].tolist() == [1, 0, 1] and (obs[:, 0] == first[:, 0]).tolist() == [1, 0, 1]


@pytest.mark.parametrize(("name", "fps"), [("fsracing", 25), ("minigrid", 10), ("cartpole", 50)])
def test_each_slot_is_drawn_as_it_would_be_alone(name, fps):
    batch, alone = (
        rlexp.make_vec(name, 2, render_mode="rgb_array"),
        rlexp.make_env(name, (), "rgb_array"),
    )
    batch.reset(seed=[1, 2])
    alone.reset(seed=2)
    first, second = batch.render()
    assert np.array_equal(second, alone.render()) and not np.array_equal(first, second)
    assert batch.metadata["render_fps"] == alone.metadata["render_fps"] == fps
