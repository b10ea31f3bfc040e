"""A block of cars stored field by field, so that a loop over them compiles to SIMD instructions.

Each car, or lane, still reads as a record: one whose fields lie a whole row apart.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic

from rlexp.envs.racing.mismatch import MISMATCH
from rlexp.envs.racing.state import MISMATCH_COLUMN, car_dtype

LANES = 16
_NUMBER_BYTES = 8
_ROW_BYTES = LANES * _NUMBER_BYTES
# What a model's `tick` may read and write, besides its own states.
_SHARED = (
    "x_m", "y_m", "yaw_rad", "speed_mps", "slip_rad", "yaw_rate_radps", "steering_rad",
    "forward_mps2", "lateral_mps2", "mass_kg", "friction", "drag_kg_per_m",
)  # fmt: skip
_COMMANDS = ("steering_due", "drive_due")  # those that reach the actuators in this tick


class Block(NamedTuple):
    rows: np.ndarray  # a row for each field, and a column for each lane
    records: np.ndarray  # the same memory, as the record of lane 0


def columns(model_states: Sequence[str]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Where a block's rows lie among a car's numbers: those that a tick changes, then the rest."""
    fields: Any = car_dtype(model_states).fields
    changing = tuple(fields[name][1] // _NUMBER_BYTES for name in (*_SHARED, *model_states))
    return changing, tuple(range(MISMATCH_COLUMN, MISMATCH_COLUMN + len(MISMATCH.names or ())))


def new_block(model_states: Sequence[str]) -> Block:
    changing, mismatch = (*_SHARED, *model_states), MISMATCH.names or ()
    record = _spread(
        [*_numbers(changing), ("mismatch", _spread(_numbers(mismatch))), *_numbers(_COMMANDS)]
    )
    rows = np.zeros((record.itemsize // _ROW_BYTES, LANES))
    return Block(rows, rows.reshape(-1).view(record))


def _numbers(names: Sequence[str]) -> list[tuple[str, np.dtype]]:
    return [(name, np.dtype("f8")) for name in names]


def _spread(fields: list[tuple[str, np.dtype]]) -> np.dtype:
    names, kinds = zip(*fields, strict=True)
    *starts, end = np.cumsum([0, *(max(kind.itemsize, _ROW_BYTES) for kind in kinds)]).tolist()
    return np.dtype({"names": names, "formats": kinds, "offsets": starts, "itemsize": end})


def _in_lane(_typing: Any, record: Any, _lane: Any) -> Any:
    """The record of a lane, from that of lane 0. NumPy has no arrays of records that overlap."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        first, lane = arguments
        numbers = builder.bitcast(first, context.get_data_type(types.float64).as_pointer())
        return builder.bitcast(builder.gep(numbers, [lane], inbounds=True), first.type)

    return record(record, types.intp), emit


in_lane: Any = intrinsic(_in_lane)
