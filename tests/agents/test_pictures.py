"""Pictures, tile codes and mixed observations."""

import numpy as np
import pytest
import torch
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st
from stable_baselines3.common.preprocessing import preprocess_obs
from stable_baselines3.common.vec_env import VecTransposeImage

from rlexp.agents import sb3_names
from rlexp.agents.architecture import network_size
from rlexp.agents.deep.encoders import PictureNormaliser
from rlexp.agents.deep.normaliser import Normaliser
from rlexp.agents.dqn import Dqn
from rlexp.agents.ppo import Ppo
from rlexp.core.archive import load_tree, save_tree
from rlexp.core.files import bundled
from rlexp.envs.gym.spaces import SpaceAdapter

SPOT = "env=gym env.id=senses:Spot-v0"


def adapted(space, example=None):
    return SpaceAdapter("x", space, spaces.Discrete(2), example and (lambda: example[0]))


def rows_of(agent, adapter, observations):
    normaliser = Normaliser(
        agent.inputs(adapter.interface), 1, 0.9, observations=False, rewards=False
    )
    flat = np.array([adapter.flatten(obs) for obs in observations], np.float32)
    return torch.from_numpy(normaliser.all_rows(normaliser.store(flat)))


@pytest.mark.parametrize(
    ("space", "peak", "kind"),
    [
        (spaces.Box(0, 255, (84, 84, 4), np.uint8), 0, "pixels"),
        (spaces.Box(0, 255, (4, 84, 84), np.uint8), 200, "pixels"),
        (spaces.Box(0, 255, (12, 12), np.uint8), 255, "pixels"),
        (spaces.Box(0, 255, (7, 7, 3), np.uint8), 10, "integer"),
        (spaces.Box(0, 255, (7, 7, 3), np.uint8), 0, "integer"),
        (spaces.Box(0, 255, (40, 40), np.uint8), 5, "integer"),
        (spaces.Box(0, 9, (40, 40), np.int64), 9, "integer"),
        (spaces.Box(0, 1, (10, 10, 4), bool), 1, "integer"),
        (spaces.Box(0, 1, (20, 20, 3)), 1, "real"),
        (spaces.Box(-9, 9, (30, 6)), 1, None),
        (spaces.Box(0, 1, (60, 2)), 1, None),
        (spaces.Box(0, 255, (128,), np.uint8), 255, None),
    ],
)
def test_what_counts_as_a_picture(space, peak, kind):
    (feature,) = adapted(space, [np.full(space.shape, peak, space.dtype)]).interface.features
    assert (feature.kind if feature.shape else None) == kind


@given(st.integers(5, 130), st.integers(5, 130), st.integers(1, 4), st.booleans())
def test_the_cnn_fits_any_picture_and_misses_no_corner(height, width, channels, channels_first):
    shape = (channels, height, width) if channels_first else (height, width, channels)
    space = spaces.Dict(a=spaces.Box(0, 1, (2,)), b=spaces.Box(0, 255, shape, np.uint8))
    space.seed(0)
    torch.manual_seed(0)
    adapter, agent = adapted(space, [obs := space.sample()]), Dqn(name="dqn")
    inputs, model = agent.inputs(adapter.interface), agent.build_model(adapter.interface)
    rows = rows_of(agent, adapter, [obs]).requires_grad_()
    model.q(rows).sum().backward()
    weights = sum(p.numel() for p in list(model.parameters())[:-2] if p.ndim > 1)
    assert network_size(inputs, agent.hidden).parameters == weights < 3e6
    if inputs.pictures:  # one of up to 64 entries is none
        expected = obs["b"].transpose(1, 2, 0) if channels_first else obs["b"]
        np.testing.assert_allclose(rows.detach()[0, 2:], expected.ravel() / 255, atol=1e-6)
        gradient = rows.grad[0, 2:].view(height, width, -1).abs().sum(2)
        assert gradient[[0, 0, -1, -1], [0, -1, 0, -1]].min() > 0


def test_pictures_stay_bytes_in_both_buffers(learner_for):
    line = f"{SPOT} env.kwargs.shape=[40,40,3] env.kwargs.mixed=true env.frame_stack=2"
    line += " agent.num_envs=2 agent.batch_size=4"
    dqn = learner_for(f"{line} agent=dqn agent.buffer_size=10", 1)
    ppo = learner_for(f"{line} agent=ppo agent.rollout_steps=4", 1)
    for floats, pixels in (dqn.buffer.obs, ppo.rollout.obs):
        assert (floats.shape[1], pixels.shape[1], pixels.dtype) == (2, 40 * 40 * 6, np.uint8)
        assert pixels.max() == 255
    assert [cnn.layers[0].in_channels for cnn in ppo.model.encoder.cnns] == [6]


@pytest.mark.parametrize("high", [7, 255])
def test_tile_codes_are_never_divided_or_compared(high):
    space = spaces.Box(0, high, (7, 7, 3), np.uint8)
    adapter, agent = adapted(space), Ppo(name="ppo")
    rows = rows_of(agent, adapter, [np.full(space.shape, code) for code in range(8)])
    assert rows[:, 0].tolist() == list(range(8))
    cnn, seen = agent.build_model(adapter.interface).encoder.cnns[0], []
    cnn.layers.register_forward_pre_hook(lambda _, inputs: seen.extend(inputs))
    cnn(rows)
    assert seen[0].unique().tolist() == [0, 1] and len(seen[0].unique(dim=0)) == 8


@pytest.mark.parametrize("extractor", ["NatureCNN", "CombinedExtractor"])
def test_a_stock_extractor_sees_what_stable_baselines3_would_show_it(extractor):
    space = spaces.Box(0, 255, (40, 44, 3), np.uint8)
    stock_space = VecTransposeImage.transpose_space(space)
    if extractor == "CombinedExtractor":
        others = {"goal": spaces.Box(-1, 1, (2, 3)), "mode": spaces.Discrete(3)}
        space, stock_space = (spaces.Dict(image=s, **others) for s in (space, stock_space))
    space.seed(0)
    adapter, obs = adapted(space), space.sample()
    agent = Ppo(name="ppo", encoder=f"stable_baselines3.common.torch_layers.{extractor}")
    encoder = agent.build_model(adapter.interface).encoder

    def as_tensor(part):
        return torch.tensor(part.transpose(2, 0, 1) if part.ndim == 3 else part)[None]

    is_dict = isinstance(obs, dict)
    batch = {key: as_tensor(part) for key, part in obs.items()} if is_dict else as_tensor(obs)
    expected = encoder.module(preprocess_obs(batch, stock_space))
    assert encoder.space == stock_space
    assert torch.allclose(encoder(rows_of(agent, adapter, [obs])), expected, atol=1e-5)


def test_a_still_background_makes_no_difference_to_what_the_cnn_sees():
    torch.manual_seed(0)
    centre, moving, background = (
        PictureNormaliser(50),
        0.1 * torch.randn(40, 16, 50),
        torch.rand(50),
    )
    for batch in moving:
        centre(batch + background)
    assert torch.allclose(centre.eval()(moving[0] + background), moving[0] / 0.1, atol=0.25)


def test_a_run_of_release_0_1_on_pictures_stays_flat(cli):
    line = f"{SPOT} agent=dqn train.steps=100 train.validations=1"
    first = cli(f"{line} agent.encoder=flat")
    config, checkpoint = first.folder / "config.yaml", first.folder / "checkpoints/best.npz"
    config.write_text(config.read_text("utf-8").replace("  encoder: flat\n", ""), "utf-8")
    saved = load_tree(checkpoint)
    saved["weights"]["tensors"] = sb3_names.as_stock(saved["weights"].pop("parameters"), 2)
    save_tree(checkpoint, saved)
    assert "encoder" not in config.read_text("utf-8")
    assert cli("eval", first.folder).summary["suites"] == first.summary["suites"]
    assert cli("export out=a.zip", first.folder).code == 0
    again = cli(f"{line} init_from={first.folder}")
    assert "encoder: flat" in (again.folder / "config.yaml").read_text("utf-8")


@pytest.mark.parametrize(
    ("line", "first"),
    [
        (f"{SPOT} env.kwargs.shape=[84,84,4] agent=dqn", "pixels_dqn"),
        (f"{SPOT} env.kwargs.mixed=true agent=ppo", "grid_ppo"),
        (f"{SPOT} agent=ppo agent.encoder=flat", "gym_ppo"),
        (f"{SPOT} agent=ppo agent.memory=lstm", "grid_lstm_ppo"),
        ("env=cartpole agent=ppo agent.memory=lstm", "gym_lstm_ppo"),
        ("env=fsracing agent=ppo agent.memory=lstm", "fsracing_ppo"),
    ],
)
def test_defaults_follow_the_spaces_and_the_memory(configure, line, first):
    config, folder = configure(line), bundled("conf") / "tuned"
    names = config.agent.tuned_files(config.env)
    assert next(name for name in names if (folder / f"{name}.yaml").exists()) == first
