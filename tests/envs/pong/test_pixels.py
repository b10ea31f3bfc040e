import numpy as np

import rlexp


def test_the_agents_picture_is_the_rendered_one_in_grey_and_shrunk():
    env = rlexp.make_env("pong", ["env.pixels=true"], render_mode="rgb_array")
    env.reset(seed=0)
    for action in np.random.default_rng(0).integers(3, size=60):
        obs, _, terminated, *_ = env.step(action)
        grey = env.render() @ [0.2125, 0.7154, 0.0721]
        difference = np.abs(obs.reshape(41, 48) - grey.reshape(41, 16, 48, 16).mean((1, 3)))
        assert difference.mean() < 1 and difference.max() < 30  # the painted ball is square
        if terminated:
            env.reset()


def test_pixels_change_no_game():
    envs = [rlexp.make_vec("pong", 8, [f"env.pixels={flag}"]) for flag in ("true", "false")]
    for env in envs:
        env.reset(seed=0)
    for actions in np.random.default_rng(0).integers(3, size=(50, 8)):
        np.testing.assert_equal(*(env.step(actions)[1:4] for env in envs))
