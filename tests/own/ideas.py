"""A changed loss, a network and an algorithm, as docs/extending.md walks through them."""

import torch
from gymnasium.spaces import Box
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

from rlexp.agents.deep.model import Model
from rlexp.agents.deep.networks import Critics, Mlp, action_size
from rlexp.agents.deep.off_policy import OffPolicyLearner
from rlexp.agents.neural_agents import OffPolicyAgent
from rlexp.agents.sac import Sac


class Gentle(Sac):
    effort_weight: float = 0.1
    """The weight of the penalty on large actions."""

    def actor_loss(self, model, batch, actions, log_prob):
        effort = actions.square().mean()
        model.log(effort=effort)
        return super().actor_loss(model, batch, actions, log_prob) + self.effort_weight * effort


class Residual(BaseFeaturesExtractor):
    def __init__(self, observation_space, features_dim=32):
        super().__init__(observation_space, features_dim)
        self.embed = nn.Linear(observation_space.shape[0], features_dim)
        self.block = nn.Sequential(nn.ReLU(), nn.Linear(features_dim, features_dim))

    def forward(self, obs):
        features = self.embed(obs)
        return features + self.block(features)


class DropoutSac(Sac):
    dropout: float = 0.01

    def build_model(self, interface):
        model = super().build_model(interface)
        for critic in model.critics.heads:
            critic.insert(1, nn.Dropout(self.dropout))
        return model


class DdpgModel(Model):
    target_names = ("actor", "critic")

    def __init__(self, agent, interface):
        super().__init__()
        self.actor = nn.Sequential(Mlp(agent, interface, action_size(interface)), nn.Tanh())
        self.critic = Critics(agent, interface, agent.hidden, count=1)

    def act(self, obs):
        return self.actor(obs)

    def group_of(self, parameter_name):
        return parameter_name.split(".")[0]


class Ddpg(OffPolicyAgent):
    action_spaces = (Box,)
    noise: float = 0.2

    def build_model(self, interface):
        return DdpgModel(self, interface)

    def learner(self, env, seed, total_steps, device):
        return OffPolicyLearner(self, env, seed, total_steps, device)

    def explore(self, model, obs):
        actions = model.act(obs)
        return (actions + self.noise * torch.randn_like(actions)).clamp(-1, 1)

    def update(self, model, batch, optimiser):
        optimiser.minimise(self.critic_loss, batch, "critic")
        optimiser.minimise(self.actor_loss, batch, "actor")
        model.update_targets(self.tau)

    def critic_loss(self, model, batch):
        next_value = model.targets.critic(batch.next_obs, model.targets.actor(batch.next_obs))
        td_target = batch.rewards + batch.discounts * next_value
        return (model.critic(batch.obs, batch.actions) - td_target).square().mean()

    def actor_loss(self, model, batch):
        return -model.critic(batch.obs, model.act(batch.obs)).mean()
