"""Matrix products, in the form that BLAS computes fastest."""

import torch

from rlexp.agents.deep.native import interpreter as op
from rlexp.agents.deep.native.arrays import Array, UnsupportedError

# With AVX-512, OpenBLAS has kernels for small products that copy neither matrix. A layer's product
# is a fifth faster in pieces of that size, each with a part of the batch.
_HAS_SMALL_KERNELS = torch.backends.cpu.get_cpu_capability() == "AVX512"
_MAX_SMALL_MULTIPLIES = 1_000_000
_MIN_PIECE_ROWS, _TILE_ROWS = 48, 12


def product(left: Array, right: Array, bias: Array | None = None) -> Array:
    listing, (rows, inner), columns = left.listing, left.shape, right.shape[1]
    if not inner:
        raise UnsupportedError
    result = listing.empty((rows, columns))
    if bias:
        result.assign(bias)
    left, right = (x if _suits_blas(x) else x.copy() for x in (left, right))

    def multiply(*matrices: torch.Tensor, adds: bool) -> None:
        listing.emit(op.MATMUL, *map(left.like, matrices), listing.array(1), listing.array(adds))

    if left.layout.stride(1) != 1:  # a weight's gradient, which sums over the batch
        size = _piece_rows(rows * columns) or inner
        pieces = zip(right.layout.split(size), left.layout.split(size, 1), strict=True)
        for k, (of_right, of_left) in enumerate(pieces):
            multiply(result.layout, of_right, of_left, adds=bool(bias or k))
    else:
        size = _piece_rows(inner * columns) if rows >= _MIN_PIECE_ROWS else 0
        right, size = (right.contiguous(), size) if size else (right, max(1, rows))
        for of_result, of_left in zip(*(x.layout.split(size) for x in (result, left)), strict=True):
            multiply(of_result, right.layout, of_left, adds=bool(bias))
    return result


def _piece_rows(weights: int) -> int:
    """Or 0, if pieces would not help."""
    rows = _MAX_SMALL_MULTIPLIES // max(1, weights) // _TILE_ROWS * _TILE_ROWS
    return rows if _HAS_SMALL_KERNELS and rows >= _MIN_PIECE_ROWS else 0


def _suits_blas(x: Array) -> bool:
    (rows, columns), (row_stride, column_stride) = x.shape, x.layout.stride()
    is_by_row = column_stride == 1 and row_stride >= columns
    return is_by_row or (row_stride == 1 and column_stride >= rows)
