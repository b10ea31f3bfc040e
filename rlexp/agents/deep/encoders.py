"""What stands in front of a network's hidden layers: nothing, a CNN, or the user's own module."""

import inspect
import math
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from rlexp.agents.architecture import (
    MAX_ONE_HOT_CODES,
    Architecture,
    channels_per_code,
    convolutions,
    embedding_width,
)
from rlexp.agents.deep.generators import Generators
from rlexp.agents.inputs import Inputs, Picture
from rlexp.agents.subclasses import describe_own
from rlexp.core.errors import InputError
from rlexp.core.plugins import load_class
from rlexp.core.task import Interface

_PROBE_ROWS = 3
_CENTRE_ROWS, _CENTRE_VARIANCE_FLOOR = 16, 1e-4


def build_encoder(agent: Architecture, interface: Interface) -> tuple[nn.Module, int]:
    """A module from rows of inputs to rows of features, and the number of those features."""
    inputs = agent.inputs(interface)
    if isinstance(agent.encoder, dict):
        own = OwnEncoder(agent.encoder, *_parts(agent, interface, inputs))
        return own, own.probe(inputs.width)
    if not inputs.pictures:
        return nn.Identity(), inputs.width
    width = len(inputs.vector) + sum(map(embedding_width, inputs.pictures))
    return PictureEncoder(inputs), width


class PictureEncoder(nn.Module):
    """A CNN for each picture, with the plain numbers beside their outputs."""

    def __init__(self, inputs: Inputs) -> None:
        super().__init__()
        self.sizes = [len(inputs.vector), *(picture.columns.size for picture in inputs.pictures)]
        self.cnns = nn.ModuleList(map(Cnn, inputs.pictures))

    def forward(self, obs: Tensor) -> Tensor:
        vector, *pictures = obs.split_with_sizes(self.sizes, 1)
        parts = [cnn(picture) for cnn, picture in zip(self.cnns, pictures, strict=True)]
        parts += [vector] * bool(self.sizes[0])
        return parts[0] if len(parts) == 1 else torch.cat(parts, 1)


class Cnn(nn.Module):
    """Keeps the channels last in memory, where a CPU convolves up to three times as fast."""

    def __init__(self, picture: Picture) -> None:
        super().__init__()
        self.shape = picture.columns.shape
        self.code_table: Tensor | None
        self.register_buffer("code_table", _code_table(picture), persistent=False)
        is_brightness = picture.feature.kind != "integer"
        self.centre = Centre(picture.columns.size) if is_brightness else nn.Identity()
        self.layers = nn.Sequential()
        channels, cells = self.shape[2] * channels_per_code(picture), 1
        for layer in convolutions(picture):
            self.layers.append(nn.Conv2d(channels, *layer[:4])).append(nn.ReLU())
            channels, cells = layer.channels, math.prod(layer.output_sides)
        self.embed = nn.Sequential(nn.Linear(channels * cells, embedding_width(picture)), nn.ReLU())

    def forward(self, rows: Tensor) -> Tensor:
        picture = self.centre(rows).reshape(-1, *self.shape)
        if self.code_table is not None:
            codes = picture.long().clamp(0, len(self.code_table) - 1)
            picture = nn.functional.embedding(codes, self.code_table).flatten(3)
        maps = self.layers(picture.permute(0, 3, 1, 2))
        return self.embed(maps.permute(0, 2, 3, 1).flatten(1))


class Centre(nn.Module):
    """Subtracts the mean picture of the training batches, and scales the rest to unit variance.

    Otherwise a still background drowns a small moving object, such as Pong's ball.
    """

    mean: Tensor
    variance: Tensor  # one for all pixels, so that a rarely lit one is not blown up
    batches: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("variance", torch.ones(()))
        self.register_buffer("batches", torch.zeros(()))

    def forward(self, rows: Tensor) -> Tensor:
        if self.training:
            sample, share = rows.detach()[:_CENTRE_ROWS], 1 / self.batches.add_(1)
            self.mean.lerp_(sample.mean(0), share)
            self.variance.lerp_((sample - self.mean).square().mean(), share)
        return (rows - self.mean) * (self.variance + _CENTRE_VARIANCE_FLOOR).rsqrt()


def _code_table(picture: Picture) -> Tensor | None:
    """A row for each tile code, since code 6 is no brighter than code 5."""
    if picture.codes <= MAX_ONE_HOT_CODES:
        return torch.eye(picture.codes) if picture.codes else None
    places = torch.arange(channels_per_code(picture))
    return ((torch.arange(picture.codes)[:, None] >> places) & 1).float()


class OwnEncoder(nn.Module):
    """Shows the user's module its observations as Stable-Baselines3 shows a features extractor."""

    def __init__(
        self, config: dict[str, Any], space: spaces.Space, positions: dict[str, np.ndarray]
    ) -> None:
        super().__init__()
        options = dict(config)
        self.target, self.space = options.pop("_target_"), space
        self.shapes = {name: places.shape for name, places in positions.items()}
        order = np.concatenate([places.ravel() for places in positions.values()])
        self.order: Tensor
        self.register_buffer("order", torch.tensor(order), persistent=False)
        with Generators(0):  # a first import may draw numbers, and a later one does not
            kind = load_class(self.target, nn.Module, "agent.encoder._target_")
        try:
            self.module = kind(*[space] * _takes_space(kind, options), **options)
        except Exception as error:  # whatever a user's constructor raises
            raise InputError(
                f"agent.encoder={self.target} cannot be built: {describe_own(error)}. Its first "
                f"argument is the observation space, and the rest come from agent.encoder."
            ) from error

    def forward(self, obs: Tensor) -> Tensor:
        sizes = [math.prod(shape) for shape in self.shapes.values()]
        pieces = obs.index_select(1, self.order).split_with_sizes(sizes, 1)
        parts = {
            name: piece.reshape(-1, *shape).contiguous()
            for (name, shape), piece in zip(self.shapes.items(), pieces, strict=True)
        }
        return self.module(parts if isinstance(self.space, spaces.Dict) else parts.popitem()[1])

    def probe(self, input_width: int) -> int:
        """The width of the module's output."""
        shapes = {name: (_PROBE_ROWS, *shape) for name, shape in self.shapes.items()}
        given = shapes if isinstance(self.space, spaces.Dict) else shapes.popitem()[1]
        try:
            with torch.no_grad():
                output = self.eval()(torch.zeros(_PROBE_ROWS, input_width))
        except Exception as error:
            raise InputError(
                f"agent.encoder={self.target} fails on a batch of shape {given}: "
                f"{describe_own(error)}. Size its layers from the observation space."
            ) from error
        shape = tuple(output.shape) if isinstance(output, Tensor) else type(output).__name__
        if not isinstance(output, Tensor) or output.ndim != 2 or len(output) != _PROBE_ROWS:
            raise InputError(
                f"agent.encoder={self.target} turns a batch of shape {given} into {shape}. It must "
                "return one tensor of shape (batch, features); end it with nn.Flatten()."
            )
        if getattr(self.module, "features_dim", output.shape[1]) != output.shape[1]:
            raise InputError(
                f"agent.encoder={self.target} declares features_dim={self.module.features_dim}, "
                f"but returns {output.shape[1]} features. Make the two agree."
            )
        return output.shape[1]


def _takes_space(kind: type[nn.Module], options: dict[str, Any]) -> bool:
    """Whether the constructor's first argument is one that the config leaves open."""
    _, *arguments = inspect.signature(kind.__init__).parameters.values()
    first = next(
        (a for a in arguments if a.kind in (a.POSITIONAL_ONLY, a.POSITIONAL_OR_KEYWORD)), None
    )
    if first is None:  # it passes *args on, or takes nothing
        return bool(arguments) and hasattr(kind, "features_dim")
    return first.name not in options and (first.default is first.empty or "space" in first.name)


def _parts(
    agent: Architecture, interface: Interface, inputs: Inputs
) -> tuple[spaces.Space, dict[str, np.ndarray]]:
    """The space that a user's module sees, and where each of its parts lies in a row of inputs."""
    native = interface.native_space if agent.features is None else None
    given = native.spaces if isinstance(native, spaces.Dict) else {"obs": native}
    if any(isinstance(part, spaces.Dict | spaces.Tuple | None) for part in given.values()):
        parts = _parts_from_features(interface, inputs)
        native = spaces.Dict() if len(parts) > 1 else None
    else:
        parts = _native_parts(given)
    position = np.zeros(interface.width, int)
    position[inputs.columns] = np.arange(inputs.width)
    by_name = [(name, space) for name, (space, _) in parts.items()]
    space = spaces.Dict(by_name) if isinstance(native, spaces.Dict) else by_name[0][1]
    return space, {name: position[columns] for name, (_, columns) in parts.items()}


def _native_parts(given: dict[str, Any]) -> dict[str, tuple[spaces.Space, np.ndarray]]:
    parts, start = {}, 0
    for name, space in given.items():
        columns = start + np.arange(spaces.flatdim(space))
        start += len(columns)
        if isinstance(space, spaces.Box | spaces.MultiBinary):
            columns = columns.reshape(space.shape)
        is_image = isinstance(space, spaces.Box) and space.dtype == np.uint8 and columns.ndim == 3
        if is_image and space.high.min() == 255 and np.argmin(space.shape) != 0:
            columns = columns.transpose(2, 0, 1)
            space = spaces.Box(0, 255, columns.shape, np.uint8)
        parts[name] = space, columns
    return parts


def _parts_from_features(
    interface: Interface, inputs: Inputs
) -> dict[str, tuple[spaces.Space, np.ndarray]]:
    parts: dict[str, tuple[spaces.Space, np.ndarray]] = {}
    if len(inputs.vector):
        bounds = interface.observations
        vector = spaces.Box(bounds.low[inputs.vector], bounds.high[inputs.vector])
        parts["vector"] = vector, inputs.vector
    for picture in inputs.pictures:
        feature, columns = picture.feature, picture.columns.transpose(2, 0, 1)
        low, high = (0, 255) if feature.kind == "pixels" else (feature.low, feature.high)
        dtype: Any = np.uint8 if picture.is_bytes else np.float32
        parts[feature.name] = spaces.Box(low, high, columns.shape, dtype), columns
    return parts
