"""The base of every agent's model: one module that holds all its networks and parameters."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import TYPE_CHECKING, Any, ClassVar, Self

import torch
from torch import Tensor, nn

from rlexp.core.mirror import Mirror, Reflection


class Model(nn.Module, ABC):
    target_names: ClassVar[tuple[str, ...]] = ()  # the networks that get a copy in `targets`
    squashes: ClassVar[bool] = True  # real actions run from -1 to 1, and not in the task's units
    state_size = 0  # the numbers in its recurrent state
    is_masked = False  # its actions honour the mask at the end of each row of observations

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def __init__(self) -> None:
        super().__init__()
        self.logged: dict[str, Tensor] = {}  # the latest value of each curve
        # From 0 to 1 over training. As a tensor, it lets a traced loss follow a schedule.
        self.register_buffer("progress", torch.zeros(()), persistent=False)

    @abstractmethod
    def act(self, obs: Tensor) -> Tensor:
        """The greedy actions."""

    def act_with_state(self, obs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        return self.act(obs), state

    def acting_layers(self) -> list[nn.Module]:
        """If `act` only applies modules in turn, those modules: it may then run without torch."""
        return []

    def reflections(self, mirror: Mirror) -> Iterator[tuple[Tensor, Reflection]]:
        """How each parameter reflects, so that `agent.symmetric` can tie it to its twin."""
        yield from ()

    def group_of(self, parameter_name: str) -> str:
        """Each group of parameters has its own Adam, and is named in `Optimiser.minimise`."""
        return "all"

    def log(self, **values: Tensor | float) -> None:
        """Make the mean of each value a curve, under agent/NAME."""
        self.logged.update({name: torch.as_tensor(x).detach() for name, x in values.items()})

    @contextmanager
    def separate_log(self) -> Iterator[dict[str, Tensor]]:
        """Collects what is logged within, for a traced function to return among its outputs."""
        outer, self.logged = self.logged, {}
        try:
            yield self.logged
        finally:
            self.logged = outer

    def with_targets(self) -> Self:
        """Called once the model is built, so that the targets copy a subclass's changes too."""
        copies = {name: deepcopy(getattr(self, name)) for name in self.target_names}
        self.targets: Any = _Targets(copies).requires_grad_(False).eval()
        return self

    def update_targets(self, tau: float) -> None:
        """θ′ ← θ′ + τ (θ − θ′). Buffers, such as BatchNorm's statistics, are copied."""
        for target, online in self._parameter_pairs:
            target.lerp_(online, tau)
        for target, online in self._buffer_pairs:
            target.copy_(online)

    def pair_targets(self) -> None:
        """Called after the optimiser has flattened the parameters, so one lerp can update all."""
        networks = nn.ModuleList(getattr(self, name) for name in self.target_names)
        targets, online = list(self.targets.parameters()), list(networks.parameters())
        self._parameter_pairs: list[Any] = list(zip(targets, online, strict=True))
        if online and all(map(_adjoins, online, online[1:], strict=False)):
            vector = flatten(targets)
            self._parameter_pairs = [(vector, online[0].detach().as_strided(vector.shape, (1,)))]
        self._buffer_pairs = list(zip(self.targets.buffers(), networks.buffers(), strict=True))

    def load_parameters(self, parameters: dict[str, Any]) -> None:
        self.load_state_dict({name: torch.tensor(array) for name, array in parameters.items()})


def flatten(parameters: list[nn.Parameter]) -> Tensor:
    """Move `parameters` into one vector, so that a single operation updates them all."""
    vector = torch.cat([parameter.detach().reshape(-1) for parameter in parameters])
    nn.utils.vector_to_parameters(vector, parameters)
    return vector


def _adjoins(first: Tensor, second: Tensor) -> bool:
    shares_storage = first.untyped_storage().data_ptr() == second.untyped_storage().data_ptr()
    is_next = first.storage_offset() + first.numel() == second.storage_offset()
    return bool(shares_storage and is_next)


class _Targets(nn.ModuleDict):
    def train(self, mode: bool = True) -> Self:
        """Targets stay in evaluation mode, so dropout is off, as in Stable-Baselines3."""
        return super().train(False)
