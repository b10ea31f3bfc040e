"""LayerNorm, pictures and memory: speed beside stock Stable-Baselines3, and scores."""

from pathlib import Path
from statistics import median

from timing import Table, Timed, rlexp, spread, worker

OWN = Path(__file__).resolve().parents[2] / "tests" / "own"
BREAKOUT = "env=gym env.id=MinAtar/Breakout-v1"
BLIND_CARTPOLE = "env=cartpole env.wrappers=[senses.HideVelocities] agent=ppo agent.memory=lstm"
PONG = "env=pong env.pixels=true env.frame_stack=2 agent=ppo"
SAME_SETTINGS = [
    "env=pendulum agent=sac agent.actor_interval=1 agent.layer_norm=true",
    "env=fsracing agent=sac agent.actor_interval=1 agent.layer_norm=true",
    f"{BREAKOUT} agent=ppo",
    f"{BREAKOUT} agent=dqn agent.layer_norm=false",
    PONG,
    "env=gym env.id=senses:Spot-v0 env.kwargs.shape=[84,84,4] agent=ppo",
    BLIND_CARTPOLE,
]
SCORED = [  # a command line, its suite, and its measure
    (BLIND_CARTPOLE, "test", "return"),
    ("env=minigrid env.id=MiniGrid-MemoryS7-v0 agent=ppo agent.memory=lstm", "test", "success"),
    (f"{PONG} suite=simple", "simple", "success"),
]


def _run(line: str, seed: int) -> Timed:
    return rlexp(f"{line} seed={seed} jobs=1 --config-dir {OWN}")


def layers(seeds: range) -> Table:
    table = [["Task and settings", "rlexp", "Stock", "rlexp ÷ stock"]]
    for line in SAME_SETTINGS:
        by_seed = [
            [
                worker("rate", name, seed, *line.split())["steps_per_cpu_s"] / 1000
                for name in ("rlexp", "stable_baselines3")
            ]
            for seed in seeds
        ]
        ours, theirs = zip(*by_seed, strict=True)
        ratio = median(ours) / median(theirs)
        table.append([f"`{line}`", spread(ours), spread(theirs), f"{ratio:.1f}"])
    return table


def arcade(seeds: range) -> Table:
    table = [["Agent", "rlexp: return", "CPU seconds", "Stock, in twice the time: return"]]
    for agent in ("ppo", "dqn"):
        line, rows = f"{BREAKOUT} agent={agent}", []
        for seed in seeds:
            run = _run(line, seed)
            stock = worker("stock", 2 * run.cpu_seconds, seed, *line.split())
            rows.append((run.summary["suites"]["test"]["return"], run.cpu_seconds, stock["return"]))
        table.append([agent.upper(), *map(spread, zip(*rows, strict=True))])
    return table


def senses(seeds: range) -> Table:
    table = [["Command", "Score", "CPU seconds"]]
    for line, suite, measure in SCORED:
        runs = [_run(line, seed) for seed in seeds]
        scores = [run.summary["suites"][suite][measure] for run in runs]
        score = spread(scores, ".0%" if measure == "success" else ".0f")
        table.append([f"`{line}`", score, spread((run.cpu_seconds for run in runs), ".0f")])
    return table
