"""The maze for reports: the agent's path over the values that it learnt."""

import numpy as np

from rlexp.core.sketches import Layer, Sketch
from rlexp.core.task import Columns, Policy, ValuedPolicy
from rlexp.envs.gridworlds.maze.task import Maze


def path_and_values(task: Maze, steps: Columns, policy: Policy) -> Sketch:
    plan, first = task.plan, steps["episode"] == 0
    values = np.full(plan.walls.shape, np.nan, np.float32)
    if isinstance(policy, ValuedPolicy) and task.frame_stack == 1:
        values.flat = policy.state_values(np.argwhere(np.isnan(values)))
    walls = (plan.walls.segments()[..., ::-1] - 0.5).astype(np.float32)
    path = np.column_stack([steps["column"][first], steps["row"][first]])
    start, goal = np.array([[plan.start[::-1]], [plan.goal[::-1]]])
    layers = [
        Layer(kind="cells", data=values, label="Value"),
        Layer(kind="segments", data=walls, colour="black"),
        Layer(kind="line", data=path, colour="#d62728", label="Path"),
        Layer(kind="points", data=start, colour="#d62728", marker="o", label="Start"),
        Layer(kind="points", data=goal, colour="#d62728", marker="*", label="Goal"),
    ]
    title = f"{plan.name}: {len(path) - 1} steps, optimum {plan.optimal_length:.0f}"
    return Sketch(figure="Maze", title=title, layers=layers)
