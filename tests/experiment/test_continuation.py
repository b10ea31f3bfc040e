import re
import shlex

import numpy as np
import pandas as pd
import pytest

from rlexp.core.archive import load_tree
from rlexp.experiment.continuation import is_still_rising

MAZE = "env=maze agent=q train.validations=4"


def test_each_seed_goes_on_from_its_own_run_and_they_form_one_group(cli, workdir):
    firsts = [cli(f"{MAZE} train.steps=2048 seed={seed}") for seed in (0, 1)]
    line = f"{MAZE} train.steps=1024 init_from={firsts[0].folder.parent}"
    seconds = [cli(f"{line} seed={seed}") for seed in (0, 1)]
    assert seconds[0].folder.parent == seconds[1].folder.parent != firsts[0].folder.parent
    for first, second in zip(firsts, seconds, strict=True):
        earlier, curves = first.table("progress.csv"), second.table("progress.csv")
        pd.testing.assert_frame_equal(curves[: len(earlier)], earlier, check_dtype=False)
        assert (curves["steps"].diff()[1:] > 0).all() and curves["steps"].iloc[-1] == 3072
        assert curves["wall_seconds"].is_monotonic_increasing
        assert second.summary["validation"]["score"] >= first.summary["validation"]["score"]
        assert curves["agent/epsilon"][len(earlier)] < 0.5  # the schedule does not start over
    assert cli("report runs figures=false").code == 0
    table = pd.read_csv(workdir / "runs" / "report" / "summary.csv")
    assert sorted(set(table["train_steps"])) == [2048, 3072] and set(table["seeds"]) <= {0, 1, 2}
    missing = cli(f"{line} seed=2")
    assert missing.code == 2 and "no finished run of seed=2" in missing.err


def test_adam_goes_on_and_the_rate_climbs_back_after_the_buffer_is_refilled(cli):
    line = "env=cartpole agent=dqn agent.learning_starts=0 train.validations=1 episodes=1"
    first = cli(f"{line} train.steps=800")
    second = cli(f"{line} train.steps=1600 init_from={first.folder}")
    updates = [
        load_tree(run.folder / "checkpoints" / "best.npz")["optimiser"]["adams"]["all"]["steps"]
        for run in (first, second)
    ]
    rates = second.table("progress.csv").set_index("steps")["agent/lr"]
    assert updates[0] == 49 and updates[1] in (49, 49 + 89)  # the latter if it has improved
    assert (rates[rates.index.isin(range(801, 960))] == 0).all()
    assert rates[1616] == pytest.approx(0.002 * (1 - 1600 / 2400))


@pytest.mark.parametrize(
    ("scores", "is_rising"),
    [
        (range(10), True),
        ([0, 0, 0, 0, 1], True),
        ([1, 5, 8, 10, 10, 10, 10, 10, 10, 10], False),
        ([1, 9, 6, 10, 5, 9, 6, 8, 7, 9], False),
        ([3, 3, 3, 3], False),
        ([0, 9], False),
    ],
)
def test_a_rise_is_told_from_a_plateau_and_from_noise(scores, is_rising):
    rows = [{"steps": k + 1, "validation/score": score} for k, score in enumerate(scores)]
    assert is_still_rising(rows) == is_rising


def test_noise_alone_seldom_counts_as_a_rise():
    noises = np.random.default_rng(0).normal(size=(500, 10))
    curves = (
        [{"steps": k + 1, "validation/score": x} for k, x in enumerate(row)] for row in noises
    )
    assert np.mean([*map(is_still_rising, curves)]) < 0.12


def test_a_rising_run_gives_the_command_that_goes_on(cli, monkeypatch):
    monkeypatch.setattr("rlexp.experiment.run.is_still_rising", lambda _: True)
    first = cli(f"{MAZE} train.steps=1024 seed=3")
    command = shlex.split(re.search(r"still rising.*\n +(.*)", first.out)[1])
    assert cli("", *command[3:]).summary["steps"] == 2048
    assert "still rising as training ended" in cli("report runs figures=false").out
