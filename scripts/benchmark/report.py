"""Measures `report` and `runs` on large studies, made from copies of one finished run.

python -m rlexp env=fsracing agent=sac train.steps=1.5e5 name=sample
python scripts/benchmark/report.py runs/sample --runs 1000     a grid search
python -m rlexp env=cartpole agent=dqn name=small
python scripts/benchmark/report.py runs/small --tasks 10       10 tasks, 5 groups, 10 seeds
"""

import argparse
import hashlib
import itertools
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from timing import timed

from rlexp.experiment.folder import RunFolder, find_run

Point = tuple[dict[str, Any], dict[str, Any], int]  # settings of the env and the agent, and a seed

SEEDS = 4
GRID = {
    "lr": (1e-4, 3e-4, 1e-3, 3e-3, 1e-2),
    "gamma": (0.9, 0.95, 0.98, 0.99, 0.995),
    "batch_size": tuple(range(64, 64_000, 64)),
}


def grid_search(runs: int) -> Iterator[Point]:
    points = itertools.product(*reversed(GRID.values()), range(SEEDS))
    for *levels, seed in itertools.islice(points, runs):
        yield {}, dict(zip(reversed(GRID), levels, strict=True)), seed


def many_tasks(tasks: int) -> Iterator[Point]:
    for task, lr, seed in itertools.product(range(tasks), GRID["lr"], range(10)):
        yield {"id": f"Task{task}-v0"}, {"lr": lr}, seed


def write_copies(sample: RunFolder, directory: Path, points: Iterable[Point]) -> None:
    """Each with other results and curves, so that every interval has to be computed."""
    rng, config, summary = np.random.default_rng(0), sample.read_config(), sample.read_summary()
    progress = pd.read_csv(sample.path / "progress.csv")
    curves = [name for name in progress if name.startswith(("train/", "validation/"))]
    for env, agent, seed in points:
        digest = hashlib.sha256(repr((env, agent)).encode()).hexdigest()[:10]
        folder = RunFolder(directory / f"copy-{digest}" / f"seed{seed}")
        unread = shutil.ignore_patterns("checkpoints", "events.*")
        shutil.copytree(sample.path, folder.path, ignore=unread)
        changes = {"env": config["env"] | env, "agent": config["agent"] | agent, "seed": seed}
        folder.write_config(config | changes)
        noisy = progress[curves] * rng.uniform(0.7, 1, (len(progress), 1))
        progress.assign(**noisy).to_csv(folder.path / "progress.csv", index=False)
        suites = {
            suite: {name: mean and mean * rng.uniform(0.9, 1) for name, mean in means.items()}
            for suite, means in summary.suites.items()
        }
        score = rng.normal(40, 2)
        validation = summary.validation | {"score": score}
        validation |= {"return": score} if summary.score_label == "Return" else {}
        identity = {"hash": digest, "settings_digest": digest, "seed": seed}
        results = {"suites": suites, "validation": validation}
        folder.write_summary(summary.model_copy(update=identity | results))


def measure(title: str, *arguments: str) -> None:
    run = timed("-m", "rlexp", *arguments)
    print(f"{title:<8}{run.cpu_seconds:7.1f} CPU s{run.seconds:7.1f} s{run.megabytes:7.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("run", help="a finished run of a neural agent")
    parser.add_argument("--runs", type=int, default=1000, help="of a grid search")
    parser.add_argument("--tasks", type=int, help="in its place, this many Gymnasium tasks")
    options = parser.parse_args()
    sample = find_run(options.run)
    points = list(many_tasks(options.tasks) if options.tasks else grid_search(options.runs))
    print(f"{len(points):,} runs of {len(sample.read_rows('episodes.csv')):,} episodes each")
    with tempfile.TemporaryDirectory() as directory:
        write_copies(sample, Path(directory), points)
        measure("report", "report", directory)
        measure("runs", "runs", directory)


if __name__ == "__main__":
    main()
