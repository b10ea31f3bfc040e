"""The settings that shape an agent's networks, and the sizes that follow from them."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
from gymnasium.spaces import Box
from pydantic import BeforeValidator, Field

from rlexp.agents.input_layout import InputLayout, Picture
from rlexp.core.actions import MAX_FINITE_BOUND
from rlexp.core.agent import Agent
from rlexp.core.errors import InputError
from rlexp.core.settings import Count, Positive
from rlexp.core.task import Interface, Task

Width = Annotated[Count, Field(le=16_384)]
Widths = Annotated[tuple[Width, ...], Field(min_length=1, max_length=32)]

_MAX_OUTPUT_CELLS = 144


def _checked_encoder(value: Any) -> Any:
    if isinstance(value, str) and "." in value:
        value = {"_target_": value}
    names_a_class = isinstance(value, dict) and isinstance(value.get("_target_"), str)
    if not names_a_class and value not in ("auto", "flat"):
        raise ValueError("it should be auto, flat, or {_target_: module.Class, argument: value}")
    return value


class ScaledAgent(Agent):
    """An agent whose networks see scaled observations, rewards and actions."""

    reward_scale: Positive = 1.0
    """Factor on the rewards that the agent learns from; reported returns stay unscaled."""
    normalise_observations: bool = False
    """Standardise all features but pictures by their running mean and standard deviation."""
    max_normalised: Positive | None = None
    """Scale a feature down further if it would exceed this size, as a rare contact force would."""
    normalise_rewards: bool = False
    """Divide rewards by the running standard deviation of the return, before reward_scale."""

    def check(self, task: Task) -> None:
        super().check(task)
        actions = task.interface().actions
        bounds = [actions.low, actions.high] if isinstance(actions, Box) else [0]
        if np.abs(bounds).max() > MAX_FINITE_BOUND:
            raise InputError(
                f"agent={self.name} needs bounded actions, but env={task.name} has {actions}. "
                "Give its action space the limits that the task really has."
            )


class Architecture(ScaledAgent):
    shape_settings: ClassVar[tuple[str, ...]] = (
        "features",
        "encoder",
        "hidden",
        "activation",
        "layer_norm",
        "normalise_observations",
    )

    features: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    """The task's features that the agent sees; null for all."""
    encoder: Annotated[str | dict[str, Any], BeforeValidator(_checked_encoder)] = "auto"
    """Encoder before the hidden layers: auto (a CNN per picture), flat, or {_target_: mine.Net}."""
    hidden: Widths = (64, 64)
    """The widths of the hidden layers."""
    activation: Literal["relu", "tanh"] = "relu"
    """The activation function of the hidden layers."""
    layer_norm: bool = False
    """Apply LayerNorm in each hidden layer, before its activation."""

    def inputs(self, interface: Interface) -> InputLayout:
        return InputLayout(interface, self.features, flat=self.encoder == "flat")


class Convolution(NamedTuple):
    channels: int
    kernel: int
    stride: int
    padding: tuple[int, int]
    output_sides: tuple[int, int]


class NetworkSize(NamedTuple):
    parameters: int
    activations: int  # for each row of a batch
    multiplies: int  # in a row's forward pass


def convolutions(picture: Picture) -> Iterator[Convolution]:
    """Strided layers, until about 12 × 12 cells are left.

    That gives the networks of MinAtar (Young and Tian, 2019) at 10 × 10 and of the first DQN
    (Mnih et al., 2013) at 84 × 84.
    """
    sides, channels = picture.columns.shape[:2], 16
    stride = 1 if not picture.is_large else 4 if min(sides) >= 40 else 2
    while True:
        kernel = min(max(3, 2 * stride), *sides)
        # Just enough padding that the stride skips no edge.
        rows, columns = (math.ceil((kernel - side) % stride / 2) for side in sides)
        height = (sides[0] + 2 * rows - kernel) // stride + 1
        sides = height, (sides[1] + 2 * columns - kernel) // stride + 1
        yield Convolution(channels, kernel, stride, (rows, columns), sides)
        if math.prod(sides) <= _MAX_OUTPUT_CELLS:
            return
        channels, stride = min(2 * channels, 64), 2


def embedding_width(picture: Picture) -> int:
    """The width of the linear layer that follows a picture's convolutions."""
    return 128 if max(picture.columns.shape[:2]) < 64 else 256


def network_size(inputs: InputLayout, hidden: Sequence[int]) -> NetworkSize:
    """The size of the default encoder and the hidden layers after it, without biases."""
    layers = []  # for each layer: its weights, output channels and output cells
    for picture in inputs.pictures:
        channels, cells = picture.columns.shape[2] * picture.channels_per_code, 1
        for layer in convolutions(picture):
            cells = math.prod(layer.output_sides)
            layers.append((channels * layer.kernel**2 * layer.channels, layer.channels, cells))
            channels = layer.channels
        layers.append((channels * cells * embedding_width(picture), embedding_width(picture), 1))
    encoded = len(inputs.vector) + sum(map(embedding_width, inputs.pictures))
    layers += [(before * after, after, 1) for before, after in pairwise([encoded, *hidden])]
    return NetworkSize(
        parameters=sum(weights for weights, _, _ in layers),
        activations=inputs.width + sum(outputs * cells for _, outputs, cells in layers),
        multiplies=sum(weights * cells for weights, _, cells in layers),
    )
