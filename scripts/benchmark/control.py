"""The defaults on MuJoCo and Box2D: their scores, and their curves beside the peers'."""

import csv
import os
from pathlib import Path
from statistics import mean

from matplotlib import rc_context
from peers import PEERS
from timing import Table, Timed, rlexp, spread, worker

from rlexp.reports import plot_style

FIGURE = Path(__file__).resolve().parents[2] / "docs" / "figures" / "control.png"
TARGETS = {  # RL Zoo's published scores, or better
    "sac": {"halfcheetah": 9535, "hopper": 3000, "walker": 4300, "ant": 4616, "bipedal": 298},
    "ppo": {
        "halfcheetah": 5819, "hopper": 2410, "walker": 3479, "ant": 2500, "bipedal": 280,
        "lander": 260,
    },
    "dqn": {"lander": 240},
}  # fmt: skip
RACES = [("LunarLander-v3", "dqn"), ("HalfCheetah-v5", "ppo")]
RACE_BUDGET = "train.steps=3e5 env.validation_episodes=5 episodes=5 jobs=1"
PATIENCE = 3  # a peer is stopped at this many times rlexp's time

Curve = list[tuple[float, float]]  # CPU seconds since the command began, and the validation return


def control(seeds: range) -> Table:
    table = [["Variant", "Steps", "Target", "Test return", "Each seed", "Seconds"]]
    for agent, targets in TARGETS.items():
        for task, target in targets.items():
            runs = [_run(f"{task}_{agent}", seed) for seed in seeds]
            scores = [run.summary["suites"]["test"]["return"] for run in runs]
            steps, each = runs[0].summary["steps"], ", ".join(f"{s:,.0f}" for s in scores)
            row = [
                f"`{task}_{agent}`",
                f"{steps / 1e6:.1f}M",
                f"{target:,}",
                f"{mean(scores):,.0f}",
            ]
            table.append([*row, each, spread((run.seconds for run in runs), ".0f")])
    return table


def races(seeds: range) -> Table:
    """At the first seed, on one core, with a short budget. It also draws FIGURE."""
    curves, cores = {}, os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    for task_id, agent in RACES:
        ours = rlexp(f"env=gym env.id={task_id} agent={agent} seed={seeds[0]} {RACE_BUDGET}")
        own = curves[f"{task_id}, {agent.upper()}"] = {"rlexp": own_curve(ours)}
        for name, library in PEERS.items():
            limit_s = PATIENCE * ours.cpu_seconds
            own[name] = worker("curve", library, agent, task_id, seeds[0], limit_s)["curve"]
    os.sched_setaffinity(0, cores)
    return draw(curves)


def own_curve(run: Timed) -> Curve:
    """Its times include start-up and validation, and the peers' leave their validation out."""
    with (run.folder / "progress.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["validation/return"]]
    other_s = run.seconds - float(rows[-1]["wall_seconds"])  # start-up and the test
    busy = run.cpu_seconds / run.seconds
    return [
        (busy * (float(r["wall_seconds"]) + other_s), float(r["validation/return"])) for r in rows
    ]


def draw(curves: dict[str, dict[str, Curve]]) -> Table:
    table = [["Task and agent", "Library", "CPU seconds", "Best validation return"]]
    with rc_context(plot_style.STYLE):
        figure, grid = plot_style.subplots(len(curves), len(curves), 2.2)
        for axes, (title, contenders) in zip(grid, curves.items(), strict=True):
            for colour, (name, curve) in zip(plot_style.COLOURS, contenders.items(), strict=False):
                times_s, returns = zip(*curve, strict=True)
                axes.plot(times_s, returns, "o-", color=colour, label=name)
                table.append([title, name, f"{times_s[-1]:.0f}", f"{max(returns):,.0f}"])
            plot_style.label_axes(
                axes, plot_style.Panel({}, "Validation return", "CPU seconds", title)
            )
            axes.set_xlim(left=0)
        plot_style.add_legend(figure)
        figure.savefig(FIGURE, dpi=150)
    return table


def _run(variant: str, seed: int) -> Timed:
    return rlexp(f"+experiment=control variant={variant} seed={seed}")
