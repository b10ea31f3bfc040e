import itertools
import math

import pandas as pd
import pytest

from rlexp.reports.data.series import learning_curve
from rlexp.reports.statistics import Statistic

T_2, T_4, T_8 = 4.302653, 2.776445, 2.306004  # Student's 97.5% points, from a printed table


def numbers(row, *columns):
    return [float(row[column]) for column in columns]


def test_the_summary_has_the_mean_its_interval_and_the_seed_count(lab):
    lab.seeds({}, [1, 2, 3])
    lab.report()
    margin = T_2 / math.sqrt(3)
    found = numbers(lab.returns()["sac"], "mean", "low", "high", "deviation", "seeds")
    assert found == pytest.approx([2, 2 - margin, 2 + margin, 1, 3], abs=1e-5)
    assert r"2.00 & {\scriptsize $\pm$\,2.48}" in lab.text("summary.tex")
    assert r"100.0 & {\scriptsize (=)}" in lab.text("summary.tex")
    assert "python -m rlexp -m agent=sac seed=0,1,2" in lab.text("index.html")


@pytest.mark.parametrize(
    ("statistic", "cell"),
    [("deviation", r"15.1 & {\scriptsize $\pm$\,34.4}"), ("iqm", "& 3.5 & ")],
)
def test_other_statistics(lab, statistic, cell):
    lab.seeds({}, [0, 1, 2, 3, 4, 5, 6, 100])
    lab.report(f"statistic={statistic}")
    assert cell in lab.text("summary.tex")
    assert numbers(lab.returns()["sac"], "mean", "iqm") == [15.125, 3.5]


def test_a_metric_counts_only_the_seeds_that_have_it(lab):
    for seed, lap_s in enumerate([20, None, 30]):
        lab.run(None, seed, lap_s=lap_s)
    lab.run({"agent.name": "random"}, lap_s=None)
    lab.report()
    found = [(row["group"], row["mean"], row["seeds"]) for row in lab.rows(metric="lap_s")]
    assert found == [("random", "", "0"), ("sac", "25.0", "2")]
    assert "(n=2)" in lab.text("summary.tex")


def test_a_share_stays_between_nought_and_one(lab):
    for seed, success in enumerate([1, 1, 0.1]):
        lab.run(None, seed, success=success)
    lab.report()
    low, high = numbers(lab.rows(metric="success")[0], "low", "high")
    assert 0 <= low < 0.1 and 0.99 < high <= 1


def test_tables_say_what_an_agent_knows_and_what_was_trained_on(lab):
    details = {"test": {"key": "k", "cases": 2, "episodes": 2, "trained_on": ["a"]}}
    lab.run(summary={"agent_note": "knows the map", "suite_details": details})
    lab.report()
    for name in ("summary.tex", "cases_test.tex", "index.html"):
        assert "sac: this agent knows the map." in lab.text(name)
        assert "test: training also used a." in lab.text(name)


def test_each_case_is_averaged_over_seeds(lab):
    lab.seeds({}, [[1, 10], [3, 30]], cases=("007", "NA"))
    lab.report()
    rows = lab.rows("cases_test", metric="return")
    assert [(row["case"], row["mean"], row["seeds"]) for row in rows] == [
        ("007", "2.0", "2"),
        ("NA", "20.0", "2"),
    ]


def test_an_itemised_suite_has_a_row_for_each_case_and_is_printed(lab, capsys):
    details = {"key": "k", "cases": 2, "episodes": 2, "case_means": {"a": {}, "b": {}}}
    for agent, gains in (("ppo", [1, 2]), ("sac", [3, 4])):
        lab.run({"agent.name": agent}, gain=gains, summary={"suite_details": {"test": details}})
    lab.report()
    lines = capsys.readouterr().out.partition("Each case of test")[2].splitlines()
    assert [" ".join(line.split()) for line in lines[1:2] + lines[3:7]] == [
        "Group Case Seeds Laps (%) Return Lap (s)",
        "ppo a 1 100.0 1.00 20.00",
        "b 1 100.0 2.00 20.00",
        "sac a 1 100.0 3.00 20.00",
        "b 1 100.0 4.00 20.00",
    ]


def test_a_variant_is_compared_with_the_baseline_of_its_own_agent(lab):
    for agent, level in (("sac", 0), ("ppo", 100)):
        for variant, change in (("full", 0), ("blind", -10)):
            settings = {"agent.name": agent, "env.sight": change, "variant": variant}
            lab.seeds(settings | {"baseline": "full"}, [level + change + k for k in (-1, 0, 1)])
    lab.report()
    rows, margin = lab.returns("ablation_test"), T_4 * math.sqrt(2 / 3)
    assert {k: row["baseline"] for k, row in rows.items()} == {
        "blind ppo": "full ppo",
        "blind sac": "full sac",
    }
    for row in rows.values():
        expected = [-10, -10 - margin, -10 + margin]
        assert numbers(row, "difference", "low", "high") == pytest.approx(expected, abs=1e-5)


def test_changes_made_one_at_a_time_give_no_matrix_nor_a_difference_in_unlike_returns(lab):
    for variant, change in {
        "full": {},
        "slow": {"agent.lr": 1},
        "rich": {"reward.goal": 9},
    }.items():
        lab.seeds(change | {"variant": variant, "baseline": "full"}, [1, 2])
    lab.report()
    assert list(lab.returns("ablation_test")) == ["slow"]
    assert not list(lab.root.glob("report/matrix*"))


def test_two_augmentations_give_a_matrix_and_their_interaction(lab):
    gains = {(): 0, ("mirror",): 10, ("dropout",): 20, ("dropout", "mirror"): 37}
    for names, gain in gains.items():
        settings = {f"aug.{name}.probability": 0.5 for name in names}
        lab.seeds(settings | {"variant": f"v{gain}"}, [gain - 1, gain, gain + 1])
    lab.report()
    cells = {(r["row"], r["column"]): r["mean"] for r in lab.rows("matrix_dropout_mirror_return")}
    assert cells["dropout=off", "mirror=on"] == "10.0"
    assert cells["dropout=on", "mirror=off"] == "20.0"
    (row,) = lab.rows("interaction_dropout_mirror", metric="return")
    expected = [7, 7 + T_8 * math.sqrt(4 / 3)]
    assert numbers(row, "difference", "high") == pytest.approx(expected, abs=1e-5)


def test_a_grid_is_ranked_on_validation_and_sliced_through_its_winner(lab):
    for lr, gamma, bins in itertools.product([1, 2], [10, 20], [100, 200, 300, 400]):
        score = lr + gamma + bins
        settings = {"agent.lr": lr, "agent.gamma": gamma, "agent.bins": bins}
        lab.run(settings, score=score, gain=-score)
    lab.report()
    scores = [float(row["mean"]) for row in lab.rows("ranking")]
    assert scores == sorted(scores, reverse=True)
    assert lab.rows("ranking")[0]["group"] == "lr=2 gamma=20 bins=400"
    sliced = lab.rows("matrix_lr_gamma_return")
    assert sorted(float(row["mean"]) for row in sliced) == [-422, -421, -412, -411]


def test_equal_scores_share_a_rank(lab):
    for lr, score in ((1, 5), (2, 9), (3, 9)):
        lab.run({"agent.lr": lr}, score=score)
    lab.report()
    assert [row["rank"] for row in lab.rows("ranking")] == ["1", "1", "3"]


def test_a_probe_takes_the_newest_eval_of_each_level_and_other_evals_get_a_table(lab):
    for run in lab.seeds({"env.wind": 0}, [0, 0]):
        lab.eval(run, {"env.wind": 2}, gain=99)
        for wind in (10, 2, 0):
            lab.eval(run, {"env.wind": wind}, gain=-wind)
        lab.eval(run, {"env/car": "dynamic"}, gain=7)
        lab.eval(run, {"env.wind": 5}, steps=300)  # made while the run was still training
    lab.report()
    probe = lab.rows("probe_env_wind", metric="return")
    assert [numbers(row, "env.wind", "mean", "seeds") for row in probe] == [
        [0, 0, 2],
        [2, -2, 2],
        [10, -10, 2],
    ]
    (other,) = lab.rows("evals", metric="return")
    assert (other["env/car"], other["mean"]) == ("dynamic", "7.0")
    assert lab.returns()["sac"]["mean"] == "0.0"


def test_a_folder_of_evals_alone(lab, tmp_path):
    for agent, gain in (("ppo", 1), ("sac", 2)):
        for seed in (0, 1):
            run = lab.run({"agent.name": agent}, seed, path=tmp_path / agent / f"seed{seed}")
            lab.eval(run, {"env.wind": 3}, path=lab.root / agent / f"seed{seed}" / "out", gain=gain)
    lab.report()
    assert {k: numbers(row, "mean", "seeds") for k, row in lab.returns().items()} == {
        "ppo": [1, 2],
        "sac": [2, 2],
    }


def test_three_uneven_logs_give_one_curve_with_a_band_and_a_count_at_each_point():
    logs = [
        pd.DataFrame({"steps": steps, "y": [s + offset for s in steps]})
        for steps, offset in (([0, 10, 20, 30], -1), ([0, 5, 20], 0), ([0, 10], 1))
    ]
    logs[0].loc[1, "y"] = math.nan
    curve = learning_curve(logs, "steps", "y", Statistic())
    assert curve.x.tolist() == [0, 5, 10, 20, 30]
    assert curve.seeds.tolist() == [3, 3, 3, 2, 1]
    assert curve.centre.tolist() == pytest.approx([0, 5, 10, 19.5, 29])
    assert curve.high[1] == pytest.approx(5 + T_2 / math.sqrt(3), abs=1e-5)
    assert math.isnan(curve.high[-1])
