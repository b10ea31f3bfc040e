"""A learner's own random generators."""

import random

import numpy as np
import torch
from numpy.random.mtrand import get_bit_generator, set_bit_generator

from rlexp.core.agent import Tree


class Generators:
    """Within `with`, they stand in for the global generators of torch, NumPy and Python.

    So dropout and a user's own draws repeat and resume, whatever else runs in the process.
    """

    def __init__(self, key: int, device: str = "cpu") -> None:
        self.rng = np.random.Generator(np.random.MT19937(key))
        self.covers_python = True  # which takes a twentieth of a small update's time
        self._defaults = [torch.default_generator]
        if device == "cuda":
            torch.cuda.init()
            self._defaults.append(torch.cuda.default_generators[torch.cuda.current_device()])
        self._numpy: np.random.BitGenerator = self.rng.bit_generator
        self._python = random.Random(key).getstate()
        self._torch = [
            torch.Generator(g.device).manual_seed(key).get_state() for g in self._defaults
        ]

    def __enter__(self) -> None:
        self._swap()

    def __exit__(self, *_: object) -> None:
        self._swap()

    def state(self) -> Tree:
        streams = [state.numpy() for state in self._torch]
        return {"numpy": self._numpy.state, "python": self._python, "torch": streams}

    def load_state(self, state: Tree) -> None:
        version, words, gaussian = state["python"]
        self._numpy.state, self._python = state["numpy"], (version, tuple(words), gaussian)
        # A run may move between a GPU and the CPU.
        for k, stream in enumerate(state["torch"][: len(self._torch)]):
            self._torch[k] = torch.tensor(stream)

    def _swap(self) -> None:
        outer = get_bit_generator()
        set_bit_generator(self._numpy)
        self._numpy = outer
        if self.covers_python:
            state = random.getstate()
            random.setstate(self._python)
            self._python = state
        for k, generator in enumerate(self._defaults):
            stream = generator.get_state()
            generator.set_state(self._torch[k])
            self._torch[k] = stream
