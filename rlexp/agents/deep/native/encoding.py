"""Gives each array of a listing its memory, and writes the table that the interpreter reads."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from rlexp.agents.deep.native import interpreter as op
from rlexp.agents.deep.native.arrays import Instruction, UnsupportedError

_SHORT_LOOP, _MARGIN = 8, 64


def storage_of(tensor: Tensor) -> int:
    return tensor.untyped_storage().data_ptr()


def allocate(
    instructions: list[Instruction], temporary: set[int], kept: set[int]
) -> tuple[list[Instruction], dict[int, Tensor]]:
    """The instructions that remain, and a block of memory for each `temporary` storage.

    A block is used again as soon as it is free, while it is still in the cache. An array that is
    copied whole at its last use hands over its block instead.
    """
    last_use = {storage_of(x): n for n, step in enumerate(instructions) for x in step.operands}
    blocks: dict[int, Tensor] = {}
    free: dict[int, list[Tensor]] = defaultdict(list)
    remaining = []
    for n, instruction in enumerate(instructions):
        sizes = {storage_of(x): _storage_size(x) for x in instruction.operands}
        used = [storage for storage in sizes if storage in temporary]
        ending = [storage for storage in used if last_use[storage] == n and storage not in kept]
        if _is_whole_copy(instruction) and len(used) == 2:
            target, source = used
            if target not in blocks and ending == [source] and source in blocks:
                blocks[target] = blocks[source]
                continue
        for storage in (storage for storage in used if storage not in blocks):
            spare = free[sizes[storage]]
            blocks[storage] = spare.pop() if spare else _new_block(sizes[storage])
        for storage in ending:
            free[sizes[storage]].append(blocks[storage])
        remaining.append(instruction)
    return remaining, blocks


def encode(
    instructions: list[Instruction], blocks: dict[int, Tensor], inputs: Sequence[int]
) -> np.ndarray:
    """The storage `inputs[k]` lies at base address k + 1. Base address 0 is zero."""
    tables = []
    for opcode, operands in instructions:
        counts, strides = _LOOPS.get(opcode, _rows)(*operands)
        table = [[opcode, 0, *counts]]
        for operand, own_strides in zip(operands, strides, strict=True):
            storage, base, address = storage_of(operand), 0, 4 * int(operand.storage_offset())
            if storage in blocks:
                address += blocks[storage].data_ptr()
            elif storage in inputs:
                base = inputs.index(storage) + 1
            elif operand.dtype == torch.float32:  # such as a parameter, which is read in place
                address += storage
            else:
                raise UnsupportedError
            table.append([base, address, *own_strides])
        tables.append(table + [[0] * op.COLUMNS] * (op.ROWS - len(table)))
    return np.array(tables, np.int64).reshape(-1, op.ROWS, op.COLUMNS)


def _new_block(size: int) -> Tensor:
    """With a margin: loops over arrays that lie close do not vectorise, and may round otherwise."""
    return torch.zeros(size + 2 * _MARGIN)[_MARGIN:-_MARGIN]


def _storage_size(tensor: Tensor) -> int:
    return tensor.untyped_storage().nbytes() // tensor.element_size()


def _is_whole_copy(instruction: Instruction) -> bool:
    return instruction.opcode == op.COPY and all(
        x.is_contiguous() and x.numel() == _storage_size(x) for x in instruction.operands
    )


type Loops = tuple[Sequence[int], Sequence[Sequence[int]]]  # three counts; each operand's strides


def _rows(*operands: Tensor) -> Loops:
    return (1, *operands[0].shape), [(0, x.stride(0) if x.dim() else 0, 1) for x in operands]


def _copy_loops(target: Tensor, source: Tensor) -> Loops:
    """Dimensions that lie end to end in both arrays become one loop."""
    loops: list[tuple[int, int, int]] = []
    for count, to, of in zip(target.shape, target.stride(), source.stride(), strict=True):
        if loops and loops[-1][1:] == (count * to, count * of):
            loops[-1] = (loops[-1][0] * count, to, of)
        elif count > 1:
            loops.append((count, to, of))
    if len(loops) > 3:
        raise UnsupportedError
    if loops and loops[-1][0] < _SHORT_LOOP:
        loops.sort()
    counts, *strides = zip(*[(1, 0, 0)] * (3 - len(loops)), *loops, strict=True)
    return counts, strides


def _blas_arguments(result: Tensor, right: Tensor, left: Tensor, *factors: Tensor) -> Loops:
    """BLAS stores by column, so it computes the result's transpose, as right' times left'."""

    def order(x: Tensor) -> tuple[int, int, int]:
        is_by_row = x.stride(1) == 1 and x.stride(0) >= x.shape[1]
        return (0, ord("N"), x.stride(0)) if is_by_row else (0, ord("T"), x.stride(1))

    orders = [order(result), order(right), order(left), *[(0, 0, 0)] * len(factors)]
    return (right.shape[1], *left.shape), orders


_LOOPS: dict[int, Callable[..., Loops]] = {op.COPY: _copy_loops, op.MATMUL: _blas_arguments}
