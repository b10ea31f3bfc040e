"""The metrics of both grid worlds, which compare an episode with the shortest possible one."""

import numpy as np

from rlexp.core.task import Columns, Metric

METRICS = {
    "success": Metric("Solved", "higher", percent=True),
    "length": Metric("Episode length", "lower"),
    "optimal_length": Metric("Optimal length"),
    "length_ratio": Metric("Length / optimal", "lower"),
    "return": Metric("Return", "higher"),
}


def optimality_metrics(lengths: np.ndarray, optimal: np.ndarray, success: np.ndarray) -> Columns:
    return {"optimal_length": optimal, "length_ratio": np.where(success, lengths / optimal, np.nan)}
