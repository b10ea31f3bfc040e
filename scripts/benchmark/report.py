"""Measures `report` and `runs` on a large grid search, made from copies of one finished run.

python -m rlexp env=fsracing agent=ppo train.steps=1e6 name=sample
python scripts/benchmark/report.py runs/sample --runs 1000
"""

import argparse
import itertools
import shutil
import tempfile
from pathlib import Path

import numpy as np
from timing import timed

from rlexp.experiment.folder import RunFolder, find_run

SEEDS = 4
GRID = {
    "lr": (1e-4, 3e-4, 1e-3, 3e-3, 1e-2),
    "gamma": (0.9, 0.95, 0.98, 0.99, 0.995),
    "batch_size": tuple(range(64, 64_000, 64)),
}


def copy_into_grid(sample: RunFolder, directory: Path, count: int) -> None:
    rng, config, summary = np.random.default_rng(0), sample.read_config(), sample.read_summary()
    points = itertools.product(*reversed(GRID.values()), range(SEEDS))
    for index, (*levels, seed) in enumerate(itertools.islice(points, count)):
        digest = f"{index // SEEDS:010x}"
        folder = RunFolder(directory / f"copy-{digest}" / f"seed{seed}")
        shutil.copytree(
            sample.path, folder.path, ignore=shutil.ignore_patterns("checkpoints", "events.*")
        )
        agent = config["agent"] | dict(zip(reversed(GRID), levels, strict=True))
        folder.write_config(config | {"agent": agent, "seed": seed})
        suites = {
            suite: {name: mean and mean * rng.uniform(0.9, 1) for name, mean in means.items()}
            for suite, means in summary.suites.items()
        }
        validation = summary.validation | {"score": rng.normal(40, 2)}
        identity = {"hash": digest, "settings_digest": digest, "seed": seed}
        results = {"suites": suites, "validation": validation}
        folder.write_summary(summary.model_copy(update=identity | results))


def measure(title: str, *arguments: str) -> None:
    run = timed("-m", "rlexp", *arguments)
    print(f"{title:<14}{run.seconds:7.1f} s{run.megabytes:7.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("run", help="a finished run of a neural agent")
    parser.add_argument("--runs", type=int, default=1000)
    options = parser.parse_args()
    sample = find_run(options.run)
    print(f"{options.runs:,} runs of {len(sample.read_rows('episodes.csv')):,} episodes each")
    with tempfile.TemporaryDirectory() as directory:
        copy_into_grid(sample, Path(directory), options.runs)
        measure("report", "report", directory)
        measure("runs", "runs", directory)


if __name__ == "__main__":
    main()
