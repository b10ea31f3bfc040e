"""What stands in front of a network's hidden layers: nothing, a CNN, or the user's own module."""

import inspect
import math
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from rlexp.agents.architecture import Architecture, convolutions, embedding_width
from rlexp.agents.input_layout import MAX_ONE_HOT_CODES, InputLayout, Part, Picture
from rlexp.agents.random_generators import Generators
from rlexp.agents.user_code import describe_user_error
from rlexp.core.errors import InputError
from rlexp.core.plugins import load_class
from rlexp.core.task import Interface

_PROBE_ROWS = 3
_SAMPLED_ROWS, _PIXEL_VARIANCE_FLOOR = 16, 1e-4


def build_encoder(agent: Architecture, interface: Interface) -> tuple[nn.Module, int]:
    """A module from rows of inputs to rows of features, and the number of those features."""
    inputs = agent.inputs(interface)
    if isinstance(agent.encoder, dict):
        encoder = UserEncoder(agent.encoder, inputs, *_parts_for_user(agent, interface))
        return encoder, encoder.checked_output_width(inputs.width)
    if not inputs.pictures:
        width = len(inputs.vector)
        return WithoutMask(width) if inputs.mask_size else nn.Identity(), width
    width = len(inputs.vector) + sum(map(embedding_width, inputs.pictures))
    return PictureEncoder(inputs), width


class WithoutMask(nn.Module):
    """Drops the action mask from the end of each row."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width

    def forward(self, obs: Tensor) -> Tensor:
        return obs[:, : self.width]


class PictureEncoder(nn.Module):
    """A CNN for each picture, with the plain numbers beside their outputs."""

    def __init__(self, inputs: InputLayout) -> None:
        super().__init__()
        self.sizes = [len(inputs.vector), *(picture.columns.size for picture in inputs.pictures)]
        self.sizes += [inputs.mask_size] * bool(inputs.mask_size)
        self.cnns = nn.ModuleList(map(Cnn, inputs.pictures))

    def forward(self, obs: Tensor) -> Tensor:
        vector, *pictures = obs.split_with_sizes(self.sizes, 1)
        parts = [cnn(picture) for cnn, picture in zip(self.cnns, pictures, strict=False)]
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
        self.centre = PictureNormaliser(picture.columns.size) if is_brightness else nn.Identity()
        self.layers = nn.Sequential()
        channels, cells = self.shape[2] * picture.channels_per_code, 1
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


class PictureNormaliser(nn.Module):
    """Subtracts the mean picture of the training batches, and scales the rest to unit variance.

    Otherwise a static background dominates a small moving object, such as Pong's ball.
    """

    mean: Tensor
    variance: Tensor  # one for all pixels, so that a rarely lit one is not amplified
    batches: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("variance", torch.ones(()))
        self.register_buffer("batches", torch.zeros(()))

    def forward(self, rows: Tensor) -> Tensor:
        if self.training:
            sample, share = rows.detach()[:_SAMPLED_ROWS], 1 / self.batches.add_(1)
            self.mean.lerp_(sample.mean(0), share)
            self.variance.lerp_((sample - self.mean).square().mean(), share)
        return (rows - self.mean) * (self.variance + _PIXEL_VARIANCE_FLOOR).rsqrt()


def _code_table(picture: Picture) -> Tensor | None:
    """A one-hot or binary row for each tile code, since codes are categories, not amounts."""
    if picture.codes <= MAX_ONE_HOT_CODES:
        return torch.eye(picture.codes) if picture.codes else None
    places = torch.arange(picture.channels_per_code)
    return ((torch.arange(picture.codes)[:, None] >> places) & 1).float()


class UserEncoder(nn.Module):
    """Shows the user's module its observations as Stable-Baselines3 shows a features extractor."""

    def __init__(
        self, config: dict[str, Any], inputs: InputLayout, parts: dict[str, Part], is_dict: bool
    ) -> None:
        super().__init__()
        options, by_name = dict(config), [(name, part.space) for name, part in parts.items()]
        self.target, self.is_dict = options.pop("_target_"), is_dict
        self.space = spaces.Dict(by_name) if is_dict else by_name[0][1]
        position = torch.zeros(inputs.raw_width, dtype=torch.long)  # in a row, of each raw column
        position[inputs.columns] = torch.arange(inputs.width)
        self.positions = {name: position[part.columns].contiguous() for name, part in parts.items()}
        with Generators(0):  # only a module's first import runs it, and may draw numbers
            kind = load_class(self.target, nn.Module, "agent.encoder._target_")
        try:
            self.module = kind(*[self.space] * _takes_space(kind, options), **options)
        except Exception as error:  # whatever a user's constructor raises
            raise InputError(
                f"agent.encoder={self.target} cannot be built: {describe_user_error(error)}. Its "
                "first argument is the observation space, and the rest come from agent.encoder."
            ) from error

    def forward(self, obs: Tensor) -> Tensor:
        parts = {
            name: obs.index_select(1, index.to(obs.device).ravel()).view(-1, *index.shape)
            for name, index in self.positions.items()
        }
        return self.module(parts if self.is_dict else parts.popitem()[1])

    def checked_output_width(self, input_width: int) -> int:
        shapes = {name: (_PROBE_ROWS, *index.shape) for name, index in self.positions.items()}
        given = shapes if self.is_dict else shapes.popitem()[1]
        try:
            with torch.no_grad():
                output = self.eval()(torch.zeros(_PROBE_ROWS, input_width))
        except Exception as error:
            raise InputError(
                f"agent.encoder={self.target} fails on a batch of shape {given}: "
                f"{describe_user_error(error)}. Size its layers from the observation space."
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
    first = next((a for a in arguments if a.kind <= a.POSITIONAL_OR_KEYWORD), None)
    if first is None:  # it passes *args on, or takes nothing
        return bool(arguments) and hasattr(kind, "features_dim")
    return first.name not in options and (first.default is first.empty or "space" in first.name)


def _parts_for_user(agent: Architecture, interface: Interface) -> tuple[dict[str, Part], bool]:
    """The parts of an observation that a user's module sees, and whether they form a Dict."""
    native = interface.native_space if agent.features is None else None
    given = native.spaces if isinstance(native, spaces.Dict) else {"obs": native}
    if not any(isinstance(part, spaces.Dict | spaces.Tuple | None) for part in given.values()):
        return _native_parts(given), isinstance(native, spaces.Dict)
    inputs = agent.inputs(interface)
    parts = {"vector": Part.vector(interface, inputs.vector)} if len(inputs.vector) else {}
    parts |= {p.feature.name: p.channels_first(as_bytes=p.fits_bytes) for p in inputs.pictures}
    return parts, len(parts) > 1


def _native_parts(given: dict[str, Any]) -> dict[str, Part]:
    """A Gymnasium task's own parts, with images transposed as Stable-Baselines3 does it."""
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
        parts[name] = Part(columns, space)
    return parts
