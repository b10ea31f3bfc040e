"""Failing never improves a rank, and tables say all that differs."""

import numpy as np
import pytest

FAILED = {"status": "failed", "suites": {}, "suite_details": {}, "validation": {}}


def best(lab, metric, name="summary"):
    return [row["group"] for row in lab.rows(name, metric=metric) if row["best"] == "True"]


@pytest.mark.parametrize(
    ("results", "winners"),
    [
        ({"success": 1}, ["lr=2"]),
        ({"success": [1, 0], "lap_s": [10, np.nan]}, []),  # fails the long circuit
        ({"success": 0.5}, []),  # stops early, and so gathers less of a bad thing
        ({"success": 1, "lap_s": [10, np.nan]}, []),  # the task leaves some episodes out
    ],
)
def test_failed_episodes_win_no_mark(lab, results, winners):
    for seed in range(3):
        lab.run({"agent.lr": 1, "variant": None}, seed, lap_s=20 + seed / 10)
        own = {"lap_s": 10} | results
        lab.run({"agent.lr": 2}, seed, **own | {"lap_s": np.add(own["lap_s"], seed / 10)})
    lab.report()
    assert best(lab, "lap_s") == winners
    assert (r"\dagger" in lab.text("summary.tex")) == (not winners)


def test_a_return_that_comes_with_more_failures_wins_no_mark(lab):
    lab.seeds({"agent.lr": 1}, [-20, -21, -22])
    lab.seeds({"agent.lr": 2}, [-1, -2, -3], success=0.2)
    lab.report()
    assert best(lab, "return") == []


def test_an_ablation_marks_no_gain_that_failing_brought(lab):
    for seed in range(3):
        names = {"baseline": "full"}
        lab.run(names | {"variant": "full"}, seed, lap_s=20 + seed / 10)
        lab.run(names | {"variant": "x", "agent.lr": 2}, seed, lap_s=10 + seed / 10, success=0.5)
    lab.report()
    assert r"$-$10.00" in lab.text("ablation_test.tex")
    assert r"\textbf" not in lab.text("ablation_test.tex")


@pytest.mark.parametrize("status", ["failed", "interrupted"])
def test_a_seed_that_did_not_finish_counts_against_its_group(lab, status):
    for seed in range(3):
        lab.run({"agent.lr": 1}, seed, gain=seed, score=seed)
        lab.run({"agent.lr": 2}, seed, gain=100 + seed, score=100 + seed)
    lab.run({"agent.lr": 2}, 3, summary=FAILED | {"status": status})
    lab.report()
    assert best(lab, "return") == [] and lab.returns()["lr=2"]["unfinished_seeds"] == "1"
    assert [(row["rank"], row["group"]) for row in lab.rows("ranking")] == [
        ("1", "lr=1"),
        ("2", "lr=2"),
    ]
    assert r"\textbf" not in lab.text("ranking.tex") and r"\ddagger" in lab.text("ranking.tex")


def test_quitting_early_for_a_better_return_does_not_lead_the_ranking(lab):
    for lr, gain, success in ((1, -2, 0), (2, -10, 1)):
        for seed in range(3):
            means = {"score": gain + seed / 10, "return": gain + seed / 10, "success": success}
            lab.run({"agent.lr": lr}, seed, summary={"validation": means})
    lab.report()
    assert [row["group"] for row in lab.rows("ranking")] == ["lr=2", "lr=1"]
    assert r"\textbf" not in lab.text("ranking.tex")


def test_neither_a_stray_file_nor_a_link_hides_a_run(lab, tmp_path):
    lab.run()
    lab.run(None, 1, path=tmp_path / "elsewhere/seed1")
    (lab.root / "linked").symlink_to(tmp_path / "elsewhere")
    (lab.root / "loop").symlink_to(lab.root)
    (lab.root / "checkpoints").mkdir()
    (lab.root / "summary.json").write_text("{}")
    lab.report()
    assert lab.returns()["sac"]["seeds"] == "2"


def test_returns_under_different_weights_are_not_ranked(lab):
    for goal in (1, 100):
        lab.run({"reward.goal": goal}, summary={"validation": {"score": goal, "return": goal}})
    lab.report()
    assert [row["rank"] for row in lab.rows("ranking")] == ["", ""]


@pytest.mark.parametrize("solved", [[1, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 1]])
def test_success_shows_if_any_seed_had_any_and_its_interval_is_a_share(lab, solved):
    metrics = {"return": {"label": "Return"}}
    for seed, success in enumerate(solved):
        shown = {"success": {"label": "Success", "better": "higher", "percent": True}}
        lab.run(
            None, seed, success=success, summary={"metrics": metrics | (shown if success else {})}
        )
    lab.report()
    (row,) = lab.rows(metric="success")
    assert (
        float(row["mean"]) == 0.5 and 0 < float(row["low"]) < 0.12 < 0.88 < float(row["high"]) < 1
    )
    low, high = (100 * float(row[end]) for end in ("low", "high"))
    assert rf"50.0 & {{\scriptsize {{[}}{low:.1f},\,{high:.1f}]}}" in lab.text("summary.tex")


def test_every_difference_and_the_budget_show(lab, capsys):
    for level, steps in ((1, 1_000_000), (2, 200_000)):
        lab.run({f"agent.k{k}": level for k in range(11)} | {"train.steps": steps})
    lab.report()
    assert all("train.steps=" in label and "+8 more" in label for label in lab.returns())
    assert " & 1M & " in lab.text("summary.tex") and " & 200k & " in lab.text("summary.tex")
    assert len({row["setting"] for row in lab.rows("settings")}) == 12
    assert "agent.k10" in capsys.readouterr().out


@pytest.mark.usefixtures("charts")
def test_groups_that_always_fail_are_not_told_apart_by_what_failing_improves(lab, capsys):
    for agent, lap_s in (("ppo", 10), ("sac", 30)):
        lab.seeds({"agent.name": agent}, [0, 0], success=0, lap_s=lap_s)
    lab.report()
    assert "ppo and sac share the best" in capsys.readouterr().out


@pytest.mark.usefixtures("charts")
def test_tables_and_captions_name_the_task_the_budget_and_the_checkpoint(lab):
    for task in ("Left", "Right"):
        lab.seeds({"env.name": task}, [1, 2])
    lab.report("figures=true")
    shown = "".join(line for line in lab.text("summary.tex").splitlines() if line[:1] != "%")
    assert all(words in shown for words in ("Left: ", "Right: ", "best checkpoint"))
    captions = [part.split("<span")[0] for part in lab.text("index.html").split("<figcaption>")[1:]]
    assert captions and all("Training steps: 1k" in caption for caption in captions)
    assert all(c.startswith(("Left: ", "Right: ")) or "Tasks: Left, Right." in c for c in captions)
    assert all("best checkpoint" in c for c in captions if "Learning curves" not in c)


def test_a_seed_scored_with_two_test_settings_shows_both(lab):
    lab.run(gain=1, key="few", path=lab.root / "first/seed0")
    lab.run(gain=2, key="many", path=lab.root / "second/seed0")
    lab.report()
    assert sorted(float(row["mean"]) for row in lab.rows(metric="return")) == [1, 2]


def test_labels_tell_close_values_and_the_sides_of_a_duel_apart(lab):
    for cap in (1_000_000.1, 1_000_000.2):
        lab.run({"agent.cap": cap}, gain=1e-8)
    for side in ("first", "second"):
        own = {"label": side, "settings_digest": side, "inputs": {"task": {}, "agent": {}}}
        lab.run({"agent.cap": 1}, code=side, summary=own)
    lab.report()
    assert set(lab.returns()) == {
        "cap=1000000.1", "cap=1000000.2", "cap=1 (first)", "cap=1 (second)"
    }  # fmt: skip
    assert "0.00000001" in lab.text("summary.tex")


def test_a_label_names_what_differs_from_another_version(lab):
    for lr, rules in ((1, "old"), (2, "new")):
        lab.run({"agent.lr": lr}, summary={"rules": rules})
    lab.report()
    assert len({row["task"] for row in lab.rows()}) == 2
    assert set(lab.returns()) == {"lr=1", "lr=2"}


def test_a_copy_stays_of_a_report_that_0_1_0_wrote(lab):
    lab.run()
    (report := lab.root / "report").mkdir()
    (report / "tables.tex").write_text("edited, then copied")
    (report / ".manifest.json").write_text('{"tables.tex": ""}')
    lab.report()
    assert lab.text("written-by-0.1.0/tables.tex") == "edited, then copied"
