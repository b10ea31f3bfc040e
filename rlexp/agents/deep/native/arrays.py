"""Arrays whose arithmetic is not done, but listed as instructions for the interpreter."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from rlexp.agents.deep.native import interpreter as op

_VECTOR = 16  # a loop over fewer elements is mostly overhead


class UnsupportedError(Exception):
    """The interpreter cannot do this, so torch must replay the trace."""


class Instruction(NamedTuple):
    opcode: int
    operands: tuple[Tensor, ...]  # the first is written


class Listing:
    """The instructions so far, and the arrays that only they use."""

    def __init__(self) -> None:
        self.instructions: list[Instruction] = []
        self.temporaries: list[Tensor] = []

    def emit(self, opcode: int, *operands: Array) -> None:
        if operands[0].layout.numel():
            self.instructions.append(Instruction(opcode, tuple(x.layout for x in operands)))

    def empty(self, shape: Sequence[int]) -> Array:
        self.temporaries.append(torch.empty(shape))
        return Array(self, self.temporaries[-1])

    def array(self, item: Operand | Tensor) -> Array:
        if isinstance(item, Array):
            return item
        return Array(self, item if isinstance(item, Tensor) else torch.tensor(float(item)))


@dataclass(frozen=True)
class Array:
    """Holds single-precision numbers, even where torch would hold integers or booleans."""

    listing: Listing
    layout: Tensor  # it gives the storage, offset, shape and strides, and its values mean nothing

    @property
    def shape(self) -> torch.Size:
        return self.layout.shape

    def like(self, layout: Tensor) -> Array:
        return Array(self.listing, layout)

    def assign(self, source: Operand) -> Array:
        source = self.listing.array(source)
        self.listing.emit(op.COPY, self, self.like(source.layout.expand(self.shape)))
        return self

    def copy(self) -> Array:
        """It costs nothing if this is the last use of a whole array."""
        return self.listing.empty(self.shape).assign(self)

    def contiguous(self) -> Array:
        return self if self.layout.is_contiguous() else self.copy()

    def view(self, *shape: int) -> Array:
        return self.like(self.contiguous().layout.view(shape))

    def apply(self, opcode: int, *others: Operand) -> Array:
        arrays = [self, *map(self.listing.array, others)]
        first, *rest = map(self.like, torch.broadcast_tensors(*(x.layout for x in arrays)))
        result = first.copy()
        self.listing.emit(opcode, *(x.view(1, x.layout.numel()) for x in (result, *rest)))
        return result

    def reduce(self, opcode: int, dims: Sequence[int] | None, keepdim: bool = False) -> Array:
        """Folds whole rows into the first, so that the inner loop is long."""
        rank = len(self.shape)
        dims = sorted(dim % rank for dim in dims) if dims and rank else range(rank)
        kept = [dim for dim in range(rank) if dim not in dims]
        count, width = (math.prod(self.shape[dim] for dim in part) for part in (dims, kept))
        if not count:
            raise UnsupportedError
        rows = self.like(self.layout.permute([*dims, *kept])).view(count, width)
        if width < _VECTOR < count and count % _VECTOR == 0:
            rows = rows.view(count // _VECTOR, _VECTOR * width)._fold(opcode).view(_VECTOR, width)
        shape = [1 if dim in dims else size for dim, size in enumerate(self.shape)]
        return rows._fold(opcode).view(*(shape if keepdim else [shape[dim] for dim in kept]))

    def _fold(self, opcode: int) -> Array:
        result, rest = self.like(self.layout[0]).copy(), self.layout[1:]
        self.listing.emit(opcode, self.like(result.layout.expand_as(rest)), self.like(rest))
        return result

    def __add__(self, other: Operand) -> Array:
        return self.apply(op.ADD, other)

    def __sub__(self, other: Operand) -> Array:
        return self.apply(op.SUB, other)

    def __rsub__(self, other: float) -> Array:
        return self.listing.array(other) - self

    def __mul__(self, other: Operand) -> Array:
        return self if isinstance(other, int | float) and other == 1 else self.apply(op.MUL, other)

    def __truediv__(self, other: Operand) -> Array:
        return self.apply(op.DIV, other)


type Operand = Array | float
