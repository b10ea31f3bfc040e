"""PPO's action distributions. Torch's own validate their arguments, which cannot be traced."""

import math

import torch
from torch import Tensor

HALF_LOG_TWO_PI = math.log(2 * math.pi) / 2


class Gaussian:
    """Independent real actions, with the same standard deviations in every state."""

    def __init__(self, mean: Tensor, log_std: Tensor) -> None:
        self.mean, self.log_std, self.std = mean, log_std, log_std.exp()

    def mode(self) -> Tensor:
        return self.mean

    def sample(self) -> Tensor:
        return self.mean + torch.randn_like(self.mean) * self.std

    def log_prob(self, actions: Tensor) -> Tensor:
        z = (actions - self.mean) / self.std
        return -0.5 * z.square().sum(1) - (self.log_std + HALF_LOG_TWO_PI).sum()

    def entropy(self) -> Tensor:
        return (self.log_std + (0.5 + HALF_LOG_TWO_PI)).sum().expand(len(self.mean))


class Categorical:
    """Discrete actions."""

    def __init__(self, logits: Tensor) -> None:
        self.logits = logits
        # (actions, batch), since reductions along a short last axis are slow.
        self._log_probs = logits.t().contiguous().log_softmax(0)

    def mode(self) -> Tensor:
        return self.logits.argmax(1)

    def sample(self) -> Tensor:
        """Never an action of probability 0, however the sums round."""
        sums = self._log_probs.exp().cumsum(0)
        return (sums[:-1] <= torch.rand_like(sums[0]) * sums[-1]).sum(0)

    def log_prob(self, actions: Tensor) -> Tensor:
        return self._log_probs.gather(0, actions[None]).squeeze(0)

    def entropy(self) -> Tensor:
        return -(self._log_probs.exp() * self._log_probs).sum(0)
