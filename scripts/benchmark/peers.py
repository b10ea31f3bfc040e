"""rlexp beside stock Stable-Baselines3 and SBX, one after the other for each seed."""

import math
from statistics import mean, median

from timing import Table, rlexp, spread, worker

PEERS = {"Stable-Baselines3": "stable_baselines3", "SBX": "sbx"}
TARGETS = [  # about RL Zoo's published scores
    ("cartpole", "CartPole-v1", "ppo", 500),
    ("cartpole", "CartPole-v1", "dqn", 500),
    ("acrobot", "Acrobot-v1", "ppo", -77),
    ("mountaincar", "MountainCar-v0", "dqn", -105),
    ("pendulum", "Pendulum-v1", "sac", -160),
    ("pendulum", "Pendulum-v1", "ppo", -175),
    ("mountaincar_continuous", "MountainCarContinuous-v0", "sac", 93),
]
PATIENCE = 2.5  # a peer is stopped at this many times rlexp's time
SAME_SETTINGS = [  # stock SAC updates its actor every time
    "env=fsracing agent=sac agent.actor_interval=1",
    "env=pendulum agent=sac agent.actor_interval=1",
    "env=fsracing agent=ppo",
    "env=cartpole agent=ppo",
    "env=pong agent=dqn agent.layer_norm=false agent.action_gap=0",
    "env=cartpole agent=dqn",
]


def scores(seeds: range) -> Table:
    table = [["Task", "Agent", "Target", "rlexp's score", "rlexp (s)"]]
    table[0] += [*(f"{name} first there (s)" for name in PEERS)]
    table[0] += ["Faster peer ÷ rlexp: first there", "Whole command"]
    for agent in ("ppo", "dqn"):
        rlexp(f"env=cartpole agent={agent} train.steps=2000 name=warm")
    for preset, task_id, agent, target in TARGETS:
        ours, theirs = [], {library: [] for library in PEERS.values()}
        for seed in seeds:
            ours.append(rlexp(f"env={preset} agent={agent} seed={seed}"))
            limit_s = PATIENCE * ours[-1].seconds
            for library, results in theirs.items():
                results.append(worker("score", library, agent, task_id, target, seed, limit_s))
        score = mean(run.summary["suites"]["test"]["return"] for run in ours)
        times_s = [run.seconds for run in ours]
        row = [task_id, agent.upper(), f"{target}", f"{score:.1f}", spread(times_s)]
        for results in theirs.values():
            firsts_s = sorted(result["first_s"] for result in results)
            row.append(", ".join(f"{s:.1f}" if s < math.inf else "–" for s in firsts_s))
        for measure in ("first_s", "whole_s"):
            ratio = min(
                median(result[measure] / s for result, s in zip(results, times_s, strict=True))
                for results in theirs.values()
            )
            row.append(f"{ratio:.1f}" if ratio < math.inf else f"> {PATIENCE}")
        table.append(row)
    return table


def _thousands(contenders: list[str], line: str, seeds: range) -> list[list[float]]:
    """Of steps a second: a list over the seeds for each contender."""
    by_seed = [
        [worker("rate", name, seed, *line.split())["steps_per_s"] / 1000 for name in contenders]
        for seed in seeds
    ]
    return [list(column) for column in zip(*by_seed, strict=True)]


def rates(seeds: range) -> Table:
    table = [["Task and settings", "rlexp", *PEERS, *(f"÷ {name}" for name in PEERS)]]
    for line in SAME_SETTINGS:
        measured = _thousands(["rlexp:2", *PEERS.values()], line, seeds)
        ours, *theirs = map(median, measured)
        ratios = [f"{ours / peer:.1f}" for peer in theirs]
        table.append([f"`{line}`", *map(spread, measured), *ratios])
    return table


def sources(seeds: range) -> Table:
    rungs = {
        "stable_baselines3:defaults": "Stable-Baselines3 with its defaults, on one car",
        "stable_baselines3:singles": "With our settings, on a list of single cars",
        "stable_baselines3": "On our batched simulator",
        "rlexp": "With our learner: rlexp",
    }
    lines = [f"env=fsracing agent={agent} env.tracks.train=circuit_01" for agent in ("sac", "ppo")]
    columns = [map(spread, _thousands(list(rungs), line, seeds)) for line in lines]
    return [["Racing", "SAC", "PPO"], *map(list, zip(rungs.values(), *columns, strict=True))]
