"""rlexp beside stock Stable-Baselines3 and SBX, one after the other for each seed."""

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
    "env=pong agent=dqn",
    "env=cartpole agent=dqn",
]


def scores(seeds: range) -> Table:
    table = [["Task", "Agent", "Target", "rlexp's score", "rlexp (s)"]]
    table[0] += [*(f"{name} (s)" for name in PEERS), "Faster peer ÷ rlexp"]
    rlexp("env=cartpole agent=ppo train.steps=100 name=warm")
    for preset, task_id, agent, target in TARGETS:
        ours, theirs = [], {library: [] for library in PEERS.values()}
        for seed in seeds:
            ours.append(rlexp(f"env={preset} agent={agent} seed={seed}"))
            for library, results in theirs.items():
                limit_s = PATIENCE * ours[-1].seconds
                results.append(worker("score", library, agent, task_id, target, seed, limit_s))
        score = mean(run.summary["suites"]["test"]["return"] for run in ours)
        row = [task_id, agent.upper(), f"{target}", f"{score:.1f}", spread(r.seconds for r in ours)]
        medians = []
        for results in theirs.values():
            middle = sorted(results, key=lambda r: (not r["reached"], r["seconds"]))[
                len(seeds) // 2
            ]
            medians.append((middle["seconds"], "" if middle["reached"] else "> "))
            reached = sum(result["reached"] for result in results)
            times = spread(result["seconds"] for result in results)
            row.append(f"{times}, {reached} of {len(seeds)}")
        seconds, sign = min(medians)
        table.append([*row, f"{sign}{seconds / median(run.seconds for run in ours):.1f}"])
    return table


def rates(seeds: range) -> Table:
    table = [["Task and settings", "rlexp", *PEERS, *(f"÷ {name}" for name in PEERS)]]
    for line in SAME_SETTINGS:
        measured = {library: [] for library in ("rlexp", *PEERS.values())}
        for seed in seeds:
            for library, values in measured.items():
                values.append(worker("rate", library, seed, *line.split())["steps_per_s"] / 1000)
        ours, *theirs = map(median, measured.values())
        ratios = [f"{ours / peer:.1f}" for peer in theirs]
        table.append([f"`{line}`", *map(spread, measured.values()), *ratios])
    return table
