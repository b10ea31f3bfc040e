"""Gives each learner its own random generators in place of the global ones."""

import random
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.random.mtrand import get_bit_generator, set_bit_generator

from rlexp.core.agent import Tree

# How to read and how to replace each piece of global state.
_ACCESSORS: dict[str, tuple[Callable[[], Any], Callable[[Any], Any]]] = {
    "python": (random.getstate, random.setstate),
    "torch": (torch.default_generator.get_state, torch.default_generator.set_state),
    "cuda": (torch.cuda.get_rng_state, torch.cuda.set_rng_state),
    "numpy": (get_bit_generator, set_bit_generator),  # quick, but drops a cached Gaussian draw
    "numpy_exact": (np.random.get_state, np.random.set_state),
    "gradient_mode": (torch.is_grad_enabled, torch.set_grad_enabled),
}


class Generators:
    """Within `with`, these stand in for the global generators of Python, NumPy and torch.

    So dropout and a user's own draws repeat and resume, whatever else runs in the process.
    """

    def __init__(self, seed: int, device: str = "cpu", *, can_pause: bool = False) -> None:
        """With `can_pause`, code may leave the block at any point and go on there later."""
        self.rng = np.random.Generator(np.random.MT19937(seed))
        self.states: dict[str, Any] = {
            "python": random.Random(seed).getstate(),
            "torch": torch.Generator().manual_seed(seed).get_state(),
        }
        if device == "cuda":
            self.states["cuda"] = torch.Generator(device).manual_seed(seed).get_state()
        if can_pause:  # ARS, for one, pauses inside a `no_grad` block
            self.states |= {"numpy_exact": np.random.get_state(), "gradient_mode": True}
        else:
            self.states["numpy"] = self.rng.bit_generator

    def _swap(self, *_: object) -> None:
        for name, inner in self.states.items():
            read, replace = _ACCESSORS[name]
            self.states[name] = read()
            replace(inner)

    __enter__ = __exit__ = _swap

    def state(self) -> Tree:
        arrays = {k: v.numpy() for k, v in self.states.items() if isinstance(v, torch.Tensor)}
        return self.states | arrays | {"numpy": self.rng.bit_generator.state}

    def load_state(self, state: Tree) -> None:
        self.rng.bit_generator.state = state["numpy"]
        # A run may move between a GPU and the CPU, so either side may lack "cuda".
        for name in (self.states.keys() & state.keys()) - {"numpy"}:
            saved = state[name]
            if isinstance(saved, list | tuple):  # JSON has turned tuples into lists
                saved = tuple(tuple(part) if isinstance(part, list) else part for part in saved)
            self.states[name] = torch.tensor(saved) if isinstance(saved, np.ndarray) else saved
