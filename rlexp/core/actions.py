"""Translates between the plain actions that agents choose and those of any Gymnasium space."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from rlexp.core.errors import InputError

MAX_JOINT_ACTIONS = 4096
MAX_FINITE_BOUND = 1e30  # some tasks write the largest float32 for infinity
_MIN_RELATIVE_RANGE = 1e-3  # of a Box's bounds; single precision resolves a narrower one poorly


class BoxPart(NamedTuple):
    """Real or whole numbers, which lie in `columns` of the plain action."""

    space: spaces.Box
    columns: np.ndarray
    offset: np.ndarray  # is added, where the bounds lie far from zero for their range

    def native(self, actions: np.ndarray) -> np.ndarray:
        values = actions[:, self.columns] + self.offset
        if self.space.dtype.kind != "f":
            values = values.round()
        return values.clip(self.space.low, self.space.high).astype(self.space.dtype)


class JointPart(NamedTuple):
    """Choices, where the plain action numbers every combination of all the parts' choices."""

    space: spaces.Space
    table: np.ndarray  # this part's value in each combination

    def native(self, actions: np.ndarray) -> np.ndarray:
        return self.table[actions]


class ScoredPart(NamedTuple):
    """Choices, where the plain action holds a score for each option, and the highest wins."""

    space: spaces.Space
    columns: np.ndarray  # the options along the last axis; a short row repeats its first
    start: np.ndarray

    def native(self, actions: np.ndarray) -> np.ndarray:
        return (actions[:, self.columns].argmax(-1) + self.start).astype(self.space.dtype)


class ActionAdapter:
    """`plain` is one Discrete choice if the space has few enough, and otherwise a flat Box."""

    def __init__(self, space: spaces.Space, owner: str = "The task") -> None:
        self.space, named = space, dict(leaves(space, "action"))
        kinds = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)
        is_known = all(isinstance(leaf, kinds) for leaf in named.values())
        if not is_known or not sum(map(spaces.flatdim, named.values())):
            raise InputError(
                f"{owner} has the actions {space}, which are no fixed set of numbers. Add a "
                "wrapper that turns them into a Box or a Discrete choice."
            )
        self.parts: dict[str, BoxPart | JointPart | ScoredPart] = {}
        self.plain: spaces.Box | spaces.Discrete
        self.choices = np.zeros(0, int)  # how many each dimension has, if `plain` is Discrete
        if not any(isinstance(leaf, spaces.Box) for leaf in named.values()):
            choices = np.concatenate([_choices(leaf).ravel() for leaf in named.values()])
            if len(choices) == 1 or choices.prod(dtype=float) <= MAX_JOINT_ACTIONS:
                self._number_combinations(named, choices)
                return
        self._lay_out_columns(named)

    def native(self, actions: np.ndarray) -> Any:
        """A batch of plain actions, in the form of a batch of Gymnasium's vector environments."""
        return nest(self.space, (part.native(actions) for part in self.parts.values()))

    def each_native(self, actions: np.ndarray) -> list[Any]:
        """A batch of plain actions, each as the task's `step` takes it."""
        columns = [_rows(part.space, part.native(actions)) for part in self.parts.values()]
        if "action" in self.parts:
            return columns[0]
        return [nest(self.space, iter(row)) for row in zip(*columns, strict=True)]

    def joint_mask(self, mask: Any) -> np.ndarray:
        """Which combinations are allowed, given that or the mask of each dimension in turn."""
        entries = np.concatenate([*_mask_parts(self.space, mask)])
        flat = entries == 1
        if entries.dtype != bool and not (flat | (entries == 0)).all():
            raise InputError(
                f"An action mask holds {entries[~flat & (entries != 0)][0]}. Give it a 1 for each "
                "choice that is allowed, and a 0 for each other."
            )
        if len(self.choices) > 1 and len(flat) == self.choices.sum():
            firsts = self.choices.cumsum() - self.choices
            return flat[self._digits + firsts].all(axis=1)
        if len(flat) != self.choices.prod():
            raise InputError(
                f"An action mask has {len(flat)} entries, but the actions {self.space} need "
                f"{self.choices.sum()}. Give it one for each choice."
            )
        return flat

    def _number_combinations(self, named: dict[str, Any], choices: np.ndarray) -> None:
        self.choices, self.plain = choices, spaces.Discrete(choices.prod())
        strides = choices.prod() // choices.cumprod()
        self._digits = digits = np.arange(self.plain.n)[:, None] // strides % choices
        for name, leaf in named.items():
            own, digits = np.hsplit(digits, [_choices(leaf).size])
            table = own.reshape(-1, *leaf.shape) + getattr(leaf, "start", 0)
            self.parts[name] = JointPart(leaf, table.astype(leaf.dtype))

    def _lay_out_columns(self, named: dict[str, Any]) -> None:
        bounds = np.zeros((2, 0), np.float32)
        for name, leaf in named.items():
            if isinstance(leaf, spaces.Box):
                own, offset = _single_precision_bounds(leaf)
                columns = bounds.shape[1] + np.arange(own.shape[1]).reshape(leaf.shape)
                self.parts[name] = BoxPart(leaf, columns, offset)
            else:
                counts = _choices(leaf)[..., None]
                own = np.tile(np.array([[-1], [1]], np.float32), counts.sum())
                firsts = bounds.shape[1] + counts.cumsum().reshape(counts.shape) - counts
                options = np.arange(counts.max())
                start = np.asarray(getattr(leaf, "start", 0), np.int64)
                self.parts[name] = ScoredPart(leaf, firsts + options * (options < counts), start)
            bounds = np.hstack([bounds, own])
        self.plain = spaces.Box(*bounds)


def leaves(nested: Any, name: str) -> Iterator[tuple[str, Any]]:
    """The parts of a space or a value, with names such as `action.arm.0`."""
    if isinstance(nested, Mapping):
        for key, part in nested.items():
            yield from leaves(part, f"{name}.{key}")
    elif isinstance(nested, spaces.Tuple | tuple):
        for k, part in enumerate(nested):
            yield from leaves(part, f"{name}.{k}")
    else:
        yield name, nested


def nest(space: spaces.Space, values: Iterator[Any]) -> Any:
    """Puts one value in the place of each of the space's leaves."""
    if isinstance(space, spaces.Dict):
        return {key: nest(part, values) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(nest(part, values) for part in space)
    return next(values)


def random_actions(
    space: spaces.Box | spaces.Discrete, count: int, rng: np.random.Generator,
    masks: np.ndarray | None = None,
) -> np.ndarray:  # fmt: skip
    """Uniform over the allowed actions, and standard normal along any without bounds."""
    if masks is not None:
        return np.where(masks, rng.random(masks.shape), -1).argmax(axis=1)
    if isinstance(space, spaces.Discrete):
        return rng.integers(space.n, size=count)
    shape = (count, *space.shape)
    if space.is_bounded():
        return rng.uniform(space.low, space.high, shape).astype(np.float32)
    return rng.normal(size=shape).clip(space.low, space.high).astype(np.float32)


def _mask_parts(space: Any, mask: Any) -> Iterator[np.ndarray]:
    """In the order of the space, which has sorted its keys, and not in that of the mask's own."""
    if isinstance(mask, Mapping):
        keys = list(space) if isinstance(space, spaces.Dict) else []
        if mask.keys() != set(keys):
            raise InputError(
                f"An action mask has the keys {list(mask)}, but the actions are {space}. Give it "
                "the same keys, or make it one array."
            )
        for key in keys:
            yield from _mask_parts(space[key], mask[key])
    elif isinstance(mask, tuple | list) and not all(map(np.isscalar, mask)):
        is_matched = isinstance(space, spaces.Tuple) and len(space) == len(mask)
        for k, part in enumerate(mask):
            yield from _mask_parts(space[k] if is_matched else space, part)
    else:
        yield np.ravel(mask)


def _choices(leaf: Any) -> np.ndarray:
    count = leaf.n if isinstance(leaf, spaces.Discrete) else getattr(leaf, "nvec", 2)
    return np.broadcast_to(count, leaf.shape).astype(np.int64)


def _rows(leaf: spaces.Space, batch: np.ndarray) -> list[Any]:
    if isinstance(leaf, spaces.Discrete):
        return batch.tolist()
    return [batch[k, ...] for k in range(len(batch))]


def _single_precision_bounds(box: spaces.Box) -> tuple[np.ndarray, np.ndarray]:
    """Flat bounds that lie within the box's own, and the offset that was taken from them."""
    ends = np.array([box.low.ravel(), box.high.ravel()], float)
    is_bounded = np.array([box.bounded_below.ravel(), box.bounded_above.ravel()])
    ends = np.where(is_bounded & (abs(ends) <= MAX_FINITE_BOUND), ends, [[-np.inf], [np.inf]])
    is_narrow = ends[1] - ends[0] < _MIN_RELATIVE_RANGE * abs(ends).max(axis=0)
    offset = np.where(is_narrow, ends[0], 0.0)
    exact, rounded = ends - offset, (ends - offset).astype(np.float32)
    is_outside = np.array([rounded[0] < exact[0], rounded[1] > exact[1]])
    inward = np.where(is_outside, np.nextafter(rounded, rounded[::-1]), rounded)
    return inward, offset.reshape(box.shape)
