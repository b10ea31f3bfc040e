"""A features extractor for pictures that Stable-Baselines3's own cannot take."""

import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor, NatureCNN
from torch import nn

NATURE_CNN_MIN_SIDE = 36  # its three convolutions leave nothing of a smaller picture


class SizedCnn(BaseFeaturesExtractor):
    """Gives each picture `features_dim` features, and passes other parts through."""

    def __init__(self, observation_space: spaces.Space, features_dim: int = 128) -> None:
        parts = dict(getattr(observation_space, "spaces", {"obs": observation_space}))
        widths = [features_dim if len(p.shape) == 3 else spaces.flatdim(p) for p in parts.values()]
        super().__init__(observation_space, sum(widths))
        self.names = list(parts)
        self.encoders = nn.ModuleList(_encoder(part, features_dim) for part in parts.values())

    def forward(self, observations: torch.Tensor | dict[str, torch.Tensor]) -> torch.Tensor:
        parts = observations if isinstance(observations, dict) else {"obs": observations}
        pairs = zip(self.names, self.encoders, strict=True)
        return torch.cat([encoder(parts[name]) for name, encoder in pairs], dim=1)


def _encoder(space: spaces.Box, features_dim: int) -> nn.Module:
    if len(space.shape) != 3:
        return nn.Flatten()
    channels, height, width = space.shape
    if min(height, width) >= NATURE_CNN_MIN_SIDE:
        return NatureCNN(space, features_dim, normalized_image=True)
    kernel = min(3, height, width)
    area = (height - kernel + 1) * (width - kernel + 1)
    return nn.Sequential(
        nn.Conv2d(channels, 16, kernel),
        nn.ReLU(),
        nn.Flatten(),
        nn.Linear(16 * area, features_dim),
        nn.ReLU(),
    )
