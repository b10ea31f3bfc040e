"""Keeps a fully connected model mirror-symmetric, so that a batch also teaches its mirror image.

Each hidden unit has a twin, at the other end of its layer, that sees the reflected input. So each
weight has a twin too, and the two start equal and share their gradients, up to a sign.
"""

import numpy as np
import torch
from torch import Tensor, nn

from rlexp.agents.deep.model import Model
from rlexp.core.jit import inner
from rlexp.core.mirror import Mirror, Reflection


class Twins:
    """The twin of each number in a flat vector of parameters."""

    def __init__(
        self, parameters: list[nn.Parameter], reflections: dict[Tensor, Reflection]
    ) -> None:
        self.reflection = Reflection.joined([reflections[parameter] for parameter in parameters])
        order, signs = self.reflection
        firsts = np.flatnonzero(np.arange(len(order)) <= order)
        self._pairs = firsts.astype(np.uint32), order[firsts].astype(np.uint32), signs[firsts]
        self._on_device = [torch.from_numpy(x).to(parameters[0].device) for x in self.reflection]

    def share(self, gradient: Tensor) -> None:
        if gradient.is_cpu:
            _average(gradient.numpy(), *self._pairs)
        else:
            gradient.lerp_(self._reflected(gradient), 0.5)

    def are_equal(self, values: Tensor) -> bool:
        return torch.allclose(values, self._reflected(values), atol=1e-3)

    def _reflected(self, values: Tensor) -> Tensor:
        order, signs = self._on_device
        return values[order] * signs


def make_symmetric(model: Model, mirror: Mirror) -> dict[Tensor, Reflection]:
    """The reflection of each parameter; none, and no change, if the model has other layers."""
    reflections = dict(model.reflections(mirror))
    fits = (p in reflections and len(reflections[p].order) == p.numel() for p in model.parameters())
    if not all(fits):
        return {}
    for parameter, (order, signs) in reflections.items():
        values, places = parameter.detach().view(-1).numpy(), np.arange(parameter.numel())
        values[:] = np.where(places < order, values, values[order] * signs)
        values[(places == order) & (signs < 0)] = 0
    return reflections


@inner
def _average(
    values: np.ndarray, firsts: np.ndarray, seconds: np.ndarray, signs: np.ndarray
) -> None:
    for k in range(len(firsts)):
        mean = (values[firsts[k]] + signs[k] * values[seconds[k]]) * np.float32(0.5)
        values[firsts[k]], values[seconds[k]] = mean, signs[k] * mean
