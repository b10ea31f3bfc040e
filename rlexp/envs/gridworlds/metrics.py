"""How both grid worlds set an episode beside the shortest possible one."""

import numpy as np

from rlexp.core.task import Columns, Metric

METRICS = {
    "success": Metric("Solved", "higher", percent=True),
    "length": Metric("Steps", "lower"),
    "optimal_length": Metric("Optimal steps"),
    "length_ratio": Metric("Steps / optimal", "lower"),
    "return": Metric("Return", "higher"),
}


def against_optimum(lengths: np.ndarray, optimal: np.ndarray, success: np.ndarray) -> Columns:
    return {"optimal_length": optimal, "length_ratio": np.where(success, lengths / optimal, np.nan)}
