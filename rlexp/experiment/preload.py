"""Imported once by a sweep's fork server, so that no job pays for these again."""

import gc

import numpy as np

import rlexp.experiment.run  # noqa: F401
from rlexp.core.streams import draw_bits

draw_bits(np.zeros(1, np.uint64), 0)  # Numba sets itself up at its first call
gc.freeze()  # or each job would copy every page that a collection touches
