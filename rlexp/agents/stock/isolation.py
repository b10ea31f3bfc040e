"""Gives each model its own copy of the global state that Stable-Baselines3 relies on."""

import random
from typing import Any

import numpy as np
import torch


class OwnGenerators:
    """Within it, the global random generators and torch's gradient mode are this object's own."""

    def __init__(self) -> None:
        self.states = _read()

    def __enter__(self) -> None:
        self._outer = _read()
        _write(*self.states)

    def __exit__(self, *_: object) -> None:
        self.states = _read()
        _write(*self._outer)


def _read() -> tuple[Any, ...]:
    cuda = torch.cuda.get_rng_state_all() if torch.cuda.is_initialized() else []
    generators = random.getstate(), np.random.get_state(), torch.get_rng_state(), cuda
    return *generators, torch.is_grad_enabled()


def _write(python: Any, numpy: Any, cpu: Any, cuda: Any, grad_enabled: bool) -> None:
    random.setstate(python)
    np.random.set_state(numpy)
    torch.set_rng_state(cpu)
    torch.cuda.set_rng_state_all(cuda)
    torch.set_grad_enabled(grad_enabled)  # ARS pauses inside a `no_grad` block
