"""rlexp by itself: its simulators, its commands, and inputs of ten times the usual size."""

import shutil
import time
from collections.abc import Callable
from pathlib import Path

import gymnasium
import numpy as np
from timing import Table, rlexp, spread, timed

from rlexp import load_agent, make_vec
from rlexp.core.actions import random_actions
from rlexp.envs.racing.driver import Driver, Motion

DRIVER = "env=fsracing agent=ppo train.steps=3e6 train.validations=2 suite=test name=driver"
SLOW = "env=cartpole env.wrappers=[slow.Slow] env.max_steps=20 agent=ppo train.steps=8000"


def _per_second(count: int, work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return count / (time.perf_counter() - began)


def _batched_rate(seed: int, task: str, count: int, *overrides: str, run: Path | None) -> float:
    """Replays a policy's actions, so that the cars race and only the simulator is timed."""
    env, rng = make_vec(task, count, overrides).env, np.random.default_rng(seed)
    env.before_reset = None  # as learners step it, without the wrapper's `final_info`
    policy = load_agent(run) if run else lambda _: random_actions(env.interface.actions, count, rng)
    obs, actions = env.reset(seed=seed)[0], []
    for _ in range(600):
        actions.append(policy(obs))
        obs = env.step(actions[-1])[0]
    env.reset(seed=seed)
    return _per_second(600 * count, lambda: all(env.step(action) for action in actions))


def _single_rate(seed: int) -> float:
    env, action = gymnasium.make("rlexp/FSRacing-v0"), np.array([0, 0.1], np.float32)
    env.reset(seed=seed)
    env.step(action)
    return _per_second(
        30_000, lambda: [any(env.step(action)[2:4]) and env.reset() for _ in range(30_000)]
    )


def _tabular_rate(seed: int) -> float:
    summary = rlexp(f"env=pong agent=q train.steps=1e8 seed={seed}").summary
    return summary["steps"] / summary["wall_seconds"]


def _driver_rate(run: Path) -> float:
    rlexp(f"export {run} out=policy.onnx")
    driver, motion = Driver.from_onnx("policy.onnx"), Motion(10, 0, 0, 0, 0, 0)
    cones = [
        (x, side * 1.8, "blue" if side > 0 else "yellow") for x in range(15) for side in (1, -1)
    ]
    return _per_second(3000, lambda: [driver.step(cones, motion) for _ in range(3000)])


def _ring(length_m: int) -> str:
    """A round track as a spreadsheet of cones, 3 m apart."""
    angles = np.linspace(0, 2 * np.pi, length_m // 3, endpoint=False)
    rows = [
        f"{point.real:.3f},{point.imag:.3f},{colour}"
        for colour, offset_m in (("blue", -2), ("yellow", 2))
        for point in (length_m / 2 / np.pi + offset_m) * np.exp(1j * angles)
    ]
    Path(f"ring{length_m}.csv").write_text("\n".join(["x,y,colour", *rows]))
    return f"ring{length_m}.csv"


def simulators(seeds: range) -> Table:
    run = rlexp(DRIVER).folder

    def racing(*overrides: str, count: int = 512) -> Callable[[int], float]:
        return lambda seed: _batched_rate(seed, "fsracing", count, *overrides, run=run)

    measures = {
        "Racing, 512 cars": racing(),
        "Racing, 5,120 cars": racing(count=5120),
        "Racing, `env.obs.memory_s=0`": racing("env.obs.memory_s=0"),
        "Racing, `env/car=dynamic`": racing("env/car=dynamic"),
        "Racing on a 300 m ring": racing(f"env.tracks.train={_ring(300)}"),
        "Racing on a 3 km ring, 2,000 cones": racing(f"env.tracks.train={_ring(3000)}"),
        "One car through `gym.make`": _single_rate,
        "The exported `Driver`, 30 cones": lambda _: _driver_rate(run),
        "Pong, 4,096 games": lambda seed: _batched_rate(seed, "pong", 4096, run=None),
        "MiniGrid, 4,096 episodes": lambda seed: _batched_rate(seed, "minigrid", 4096, run=None),
        "Maze, 4,096 episodes": lambda seed: _batched_rate(seed, "maze", 4096, run=None),
        "Tabular Q on Pong, whole run": _tabular_rate,
    }
    rows = [[name, spread((f(s) / 1000 for s in seeds), ",.0f")] for name, f in measures.items()]
    return [["On one core", "Thousand steps a second"], *rows]


def _to_first_step_s(name: str, **environment: str) -> float:
    """The headline command, stopped as it starts its first training step."""
    script = (
        "import os, sys; from rlexp.cli.main import main; import rlexp.core.agent as agent\n"
        "def step(self): self.env.step(self.env.action_space.sample()); os._exit(0)\n"
        "def leave(cls): cls.advance = step\n"
        "agent.Learner.__init_subclass__ = classmethod(leave); main()"
    )
    line = f"env=fsracing agent=sac +aug=mirror name={name}"
    # rlexp takes the early exit for a failure.
    return timed("-c", script, *line.split(), status=1, **environment).seconds


def headline(seeds: range) -> Table:
    _to_first_step_s("warm")
    table = [["Command", "Seconds", "Peak MB", "Real circuits: laps", "Cones", "km/h"]]
    for agent in ("sac", "ppo"):
        run = rlexp(line := f"env=fsracing agent={agent} +aug=mirror")
        means = run.summary["suites"]["competition"]
        scores = [f"{means['success']:.1%}", f"{means['cones']:.2f}", f"{means['speed_kmh']:.1f}"]
        table.append([f"`{line}`", f"{run.seconds:.0f}", f"{run.megabytes:,.0f}", *scores])
    return table


def commands(seeds: range) -> Table:
    run, long_track = rlexp(DRIVER).folder, _ring(3000)
    shutil.copy(Path(__file__).with_name("slow.py"), Path.cwd())
    _to_first_step_s("warm")
    lines = {
        "--help": "--help",
        "A config error": "agent.gama=1",
        "runs": "runs",
        "A dry run of 100 jobs": "-m agent=sac,ppo agent.lr=1,2 seed=range(25) dry_run=true",
        "eval, 400 laps": f"eval {run}",
        "eval, 4,000 laps": f"eval {run} episodes=400",
        "eval, 40 laps recorded": f"eval {run} episodes=4 record=true",
        "eval, 400 laps recorded": f"eval {run} record=true",
        "watch, an MP4 of 1 lap": f"watch {run} video=lap.mp4",
        "watch, an MP4 of 10 laps": f"watch {run} video=lap.mp4 clips=10",
        "export": f"export {run} out=policy.onnx",
        "tracks show, 300 m": f"tracks show {_ring(300)} out=map.png",
        "tracks show, 3 km": f"tracks show {long_track} out=map.png",
        "q in a maze of 56 cells": "env=maze agent=q name=SEED",
        "q in a maze of 5,600 cells": "env=maze agent=q env.size=[80,70] name=SEED",
        "8,000 steps of PPO on a task of 1 ms a step": f"{SLOW} name=SEED",
        "The same with `jobs=1`": f"{SLOW} jobs=1 name=aloneSEED",
    }
    table = [["Command", "Seconds", "Peak MB"]]
    for name, line in lines.items():
        runs = [rlexp(line.replace("SEED", f"{s}"), status=2 * ("error" in name)) for s in seeds]
        table.append(
            [name, spread(r.seconds for r in runs), f"{max(r.megabytes for r in runs):.0f}"]
        )
    warm = (_to_first_step_s(f"warm{seed}") for seed in seeds)
    cold = (_to_first_step_s("cold", XDG_CACHE_HOME=str(Path.cwd() / f"cache{s}")) for s in seeds)
    table.append(["To the first training step", spread(warm), ""])
    table.append(["The same with empty caches", spread(cold), ""])
    return table
