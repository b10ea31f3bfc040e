"""Ideas that rlexp must refuse, since it would otherwise ignore a part of them."""

import random

import numpy as np
import torch
from torch import nn

from rlexp.agents.dqn import Dqn
from rlexp.agents.sac import Sac

STRAY = nn.Linear(1, 1)


class Flawed(Dqn):
    fault: str

    def build_model(self, interface):
        model = super().build_model(interface)
        if self.fault == "idle_parameter":
            model.extra = nn.Linear(2, 2)
        if self.fault == "idle_layer":
            model.q.dropout = nn.Dropout()
        if self.fault == "frozen":
            model.requires_grad_(False)
        model.calls = 0
        return None if self.fault == "no_model" else model

    def loss(self, model, batch):
        loss = super().loss(model, batch)
        model.calls += 1
        return {
            "detached": lambda: loss.detach(),
            "constant_term": lambda: loss + 0.1 * batch.rewards.square().mean(),
            "vector": lambda: loss * batch.rewards,
            "stray": lambda: STRAY(loss[None]).sum(),
            "typo": lambda: batch.observations,
            "branch": lambda: loss if loss > 0 else -loss,
            "counter": lambda: loss * model.calls,
            "schedule": lambda: loss * (1 + (model.calls > 4)),
        }.get(self.fault, lambda: loss)()


class Misplaced(Sac):
    """Penalises the actor's weights in the loss that trains the critics."""

    def critic_loss(self, model, batch):
        return super().critic_loss(model, batch) + 0.1 * model.actor.mean.weight.square().sum()


class Talkative(Dqn):
    """No mistake: it logs curves outside its loss."""

    def explore(self, model, obs):
        model.log(first_input=obs[:, 0])
        return super().explore(model, obs)

    def update(self, model, batch, optimiser):
        model.log(updates_before=optimiser.updates)
        super().update(model, batch, optimiser)


class Misspelt(Dqn):
    def td_targets(self, model, batch):
        return batch.rewards


class Unread(Dqn):
    bonus: float = 1.0


class Unflattened(nn.Module):
    def forward(self, obs):
        return torch.stack([obs, obs], 1)


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(1, 4, batch_first=True)

    def forward(self, obs):
        return self.lstm(obs[..., None])[0][:, -1]


class Noisy(nn.Module):
    """No mistake: it draws from every global generator, and keeps running statistics."""

    def __init__(self, observation_space):
        super().__init__()
        self.norm = nn.BatchNorm1d(observation_space.shape[0])

    def forward(self, obs):
        return self.norm(obs) + torch.rand(()) + np.random.normal() + random.gauss()
