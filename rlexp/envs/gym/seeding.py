"""Lets the seed decide an episode, whichever generator a task draws from."""

import random
import sys
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
from numpy.random.mtrand import get_bit_generator, set_bit_generator

from rlexp.core.actions import leaves

TRUSTED_PACKAGES = ("gymnasium.", "minigrid.", "rlexp.")  # known to keep Gymnasium's rules
# Swapping Python's and torch's generators takes longer than a small task's step. A copy that has
# left them alone in this many steps only seeds them at its resets.
_WATCHED_STEPS = 200


class GlobalGenerators:
    """Within `with`, these stand in for the global generators of NumPy, Python and torch."""

    def __init__(self) -> None:
        self.bits = np.random.MT19937(0)
        self.states: tuple[Any, Any] = random.Random(0).getstate(), None  # Python's and torch's

    def __enter__(self) -> None:
        self._outer_bits, self._outer_states = get_bit_generator(), _swap(*self.states)
        set_bit_generator(self.bits)

    def __exit__(self, *_: object) -> None:
        set_bit_generator(self._outer_bits)
        self.states = _swap(*self._outer_states)

    def seed(self, seed: int) -> None:
        """Call within `with`."""
        np.random.seed(seed % 2**32)
        random.seed(seed)
        if torch := sys.modules.get("torch"):
            torch.default_generator.manual_seed(seed)

    def differs_from(self, python: Any, torch_state: Any) -> bool:
        has_moved = torch_state is not None and not torch_state.equal(self.states[1])
        return has_moved or python != self.states[0]


class Seeded(gymnasium.Wrapper):
    """Gives a copy of a task its own global generators, and seeds every generator that it holds."""

    def __init__(self, env: gymnasium.Env, generators: GlobalGenerators) -> None:
        super().__init__(env)
        self._globals, self._quiet_steps = generators, 0.0
        inner: Any = env.unwrapped
        # For a task that samples its spaces, or does not pass its seed to `super().reset`.
        self._shared = np.random.Generator(generators.bits)
        # One that it has made itself may be a RandomState, or lent to a helper; it counts as held.
        if inner._np_random is None:
            inner.np_random = self._shared
        own_spaces = (inner.observation_space, inner.action_space)
        self._spaces = [leaf for _, leaf in leaves(own_spaces, "")]
        kinds = (np.random.Generator, np.random.RandomState, random.Random)
        held = (value for layer in layers(env) for value in vars(layer).values())
        self._held = [x for x in held if isinstance(x, kinds) and x is not self._shared]

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        if self._quiet_steps > _WATCHED_STEPS:  # seed Python's own, so that a rare draw repeats
            self._globals.states = None, self._globals.states[1]
        self._claim_spaces()
        with self._globals:
            if seed is not None:
                self._seed(seed)
            return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> Any:
        self._claim_spaces()
        self._quiet_steps += 1
        if self._quiet_steps > _WATCHED_STEPS:
            outer_bits = get_bit_generator()
            set_bit_generator(self._globals.bits)
            try:
                return self.env.step(action)
            finally:
                set_bit_generator(outer_bits)
        before = self._globals.states
        with self._globals:
            outcome = self.env.step(action)
        if self._globals.differs_from(*before):
            self._quiet_steps = -np.inf
        return outcome

    def _claim_spaces(self) -> None:
        """At every call, since copies share the spaces that their class holds."""
        for space in self._spaces:
            space._np_random = self._shared

    def _seed(self, seed: int) -> None:
        self._globals.seed(seed)
        for generator in self._held:
            if isinstance(generator, np.random.Generator):
                kind = type(generator.bit_generator)
                generator.bit_generator.state = kind(random.getrandbits(32)).state
            elif not isinstance(generator, random.SystemRandom):
                generator.seed(random.getrandbits(32))


def layers(env: gymnasium.Env) -> Iterator[gymnasium.Env]:
    """The task itself, and then each wrapper around it."""
    if isinstance(env, gymnasium.Wrapper):
        yield from layers(env.env)
    yield env


def is_foreign(layer: gymnasium.Env) -> bool:
    return not type(layer).__module__.startswith(TRUSTED_PACKAGES)


def _swap(python: Any, torch_state: Any) -> tuple[Any, Any]:
    """Installs these states of the global generators, and returns the ones that they replace."""
    torch = sys.modules.get("torch")
    replaced = python and random.getstate(), torch.default_generator.get_state() if torch else None
    if python:
        random.setstate(python)
    if torch and torch_state is not None:
        torch.default_generator.set_state(torch_state)
    return replaced
