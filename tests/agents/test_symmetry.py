"""Tied weights against plain training on each batch and its mirror image."""

import numpy as np
import pytest
import torch

from rlexp.agents.deep.replay_buffer import Transitions

RACING = "env=fsracing env.tracks.train=builtin agent.num_envs=16 agent.batch_size=32 "
SAC = RACING + "agent=sac agent.learning_starts=40 agent.hidden=[9,8] agent.critic_hidden=[7]"
PPO = RACING + "agent=ppo agent.rollout_steps=64 agent.hidden=[9,8]"


def reflect(rows, reflection):
    return rows[:, reflection.order] * reflection.signs


@pytest.mark.parametrize(
    "line",
    [
        f"{SAC} agent.layer_norm=true env.frame_stack=2",
        f"{PPO} agent.features=[cone_grid,yaw_rate,speed]",
    ],
)
def test_a_trained_policy_acts_alike_in_a_mirror(learner_for, line):
    learner = learner_for(f"{line} agent.symmetric=true agent.lr=0.02", 10)
    env, policy = learner.env, learner.agent.policy(learner.weights(), learner.env.interface)
    mirror = env.task.mirror()
    frames = env.obs.reshape(-1, env.frame.shape[1])
    actions = policy(env.obs)
    reflected = policy(reflect(frames, mirror.observations).reshape(env.obs.shape))
    assert np.abs(actions[:, 0]).max() > 0.01
    np.testing.assert_allclose(reflected, actions * [-1, 1], atol=1e-4)


def test_a_tied_gradient_is_that_of_the_batch_with_its_mirror_image(learner_for):
    learner = learner_for(f"{SAC} agent.symmetric=true", 10)
    model, adam = learner.model, learner.optimiser.adams["critics"]
    of_obs, of_actions = learner.env.task.mirror()
    batch = learner.buffer.sample(32)

    def gradient(batch):
        loss = (model.critics(batch.obs, batch.actions) - batch.rewards).square().mean()
        return torch.cat([g.ravel() for g in torch.autograd.grad(loss, adam.parameters)])

    obs, actions = reflect(batch.obs.numpy(), of_obs), reflect(batch.actions.numpy(), of_actions)
    image = batch._replace(obs=torch.tensor(obs), actions=torch.tensor(actions))
    tied = gradient(batch)
    assert not adam.twins.are_equal(100 * tied)
    adam.twins.share(tied)
    both = Transitions(*map(torch.cat, zip(batch, image, strict=True)))
    torch.testing.assert_close(tied, gradient(both))


def test_only_mirrored_training_ties_weights_and_only_tied_ones_stay_tied(learner_for):
    plain, mirrored = learner_for(PPO), learner_for(f"{PPO} +aug=mirror")
    assert mirrored.optimiser.adams["all"].twins and not plain.optimiser.adams["all"].twins
    mirrored.load_weights(plain.weights())
    assert not mirrored.optimiser.adams["all"].twins


@pytest.mark.parametrize(
    "line",
    [
        "env=cartpole agent=ppo",
        f"{PPO} agent.memory=lstm",
        f"{PPO} env.obs.aside_m=[-2,0,3]",
        f"{PPO} env/obs=nearest agent.features=[speed,blue_cones]",
    ],
)
def test_symmetry_is_refused_where_there_is_none(cli, no_training, line):
    result = cli(f"{line} agent.symmetric=true")
    assert result.code == 2 and "agent.symmetric=true needs" in result.err
