"""The maze for reports: the agent's path over the values that it learnt."""

import numpy as np

from rlexp.core.sketches import Layer, Sketch
from rlexp.core.task import Columns, Policy
from rlexp.envs.gridworlds.maze.walls import MazeLayout


def path_and_values(layout: MazeLayout, steps: Columns, policy: Policy | None) -> Sketch:
    first = steps["episode"] == 0
    values = np.full(layout.walls.shape, np.nan, np.float32)
    if state_values := getattr(policy, "state_values", None):
        values.flat[:] = state_values(np.argwhere(np.isnan(values)))
    walls = (layout.walls.segments()[..., ::-1] - 0.5).astype(np.float32)
    path = np.column_stack([steps["column"][first], steps["row"][first]])
    start, goal = np.array([[layout.start[::-1]], [layout.goal[::-1]]])
    layers = [
        Layer(kind="cells", data=values, label="Value"),
        Layer(kind="segments", data=walls, colour="black"),
        Layer(kind="line", data=path, colour="#d62728", label="Path"),
        Layer(kind="points", data=start, colour="#d62728", marker="o", label="Start"),
        Layer(kind="points", data=goal, colour="#d62728", marker="*", label="Goal"),
    ]
    title = f"{layout.name}: {len(path) - 1} steps, optimum {layout.optimal_length:.0f}"
    return Sketch(figure="Maze", title=title, layers=layers)
