import itertools

import numpy as np
import pytest


@pytest.mark.parametrize("seed", range(12))
def test_any_part_of_a_grid_reports_each_finished_group(lab, seed):
    """Searches and crashes leave holes, odd seed counts and missing values."""
    rng, finished = np.random.default_rng(seed), 0
    for name, lr, gamma in itertools.product(["sac", "ppo"], [0.1, 0.01, 0.001], [0.9, 0.99]):
        statuses = rng.choice(["finished", "failed"], rng.integers(3), p=[0.8, 0.2]).tolist()
        finished += "finished" in statuses
        for run_seed, status in enumerate(statuses):
            settings = {"agent.name": name, "agent.lr": lr, "agent.gamma": gamma}
            results = {
                "gain": rng.normal(),
                "lap_s": rng.choice([20, np.nan]),
                "score": rng.random(),
            }
            lab.run(settings, run_seed, summary={"status": status}, **results)
    lab.report(f"figures={seed % 6 == 0}")
    assert sum(row["mean"] != "" for row in lab.returns().values()) == finished
