"""The `runs` command, and `load_results`."""

import pytest

import rlexp
from rlexp.cli import runs as runs_command
from rlexp.cli.arguments import CommandLine

UNSCORED = {"status": "running", "steps": 0, "suites": {}, "suite_details": {}, "validation": {}}


def test_a_running_run_whose_process_is_gone_shows_as_interrupted(lab, capsys):
    done = lab.run(success=0.5)
    live, killed, damaged = (lab.run(None, seed, summary=UNSCORED) for seed in (1, 2, 3))
    (damaged.path / "summary.json").write_text("{")
    with live.lock:
        runs_command.run(CommandLine([str(lab.root)]))
    printed = capsys.readouterr().out
    lines = {line.split()[-1]: line for line in printed.splitlines() if line}
    assert lines[str(done.path)].startswith("finished")
    assert "test: Laps 50.0%" in lines[str(done.path)]
    assert lines[str(live.path)].startswith("running")
    assert lines[str(killed.path)].split()[:2] == ["interrupted", "1,000"]
    assert f"Left out: {damaged.path}" in printed


def test_one_run_is_described_with_its_evals(lab, capsys):
    evaluated = lab.eval(lab.run(lap_s=12.5), {"env.wind": 1})
    runs_command.run(CommandLine([str(lab.root)]))
    printed = capsys.readouterr().out
    for fact in ("python -m rlexp agent=sac seed=0", "12.50", "at step 900", str(evaluated.path)):
        assert fact in printed


def test_without_runs_it_says_how_to_make_one(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runs_command.run(CommandLine([]))
    assert "python -m rlexp env=" in capsys.readouterr().out


def test_text_columns_of_episodes_stay_text(lab, capsys):
    for run, failure in zip(lab.seeds({}, [[1, 3], [5, 7]]), ("", "=cones"), strict=True):
        rows = [row | {"failure": failure, "track": "007"} for row in run.read_rows("episodes.csv")]
        run.write_rows("episodes.csv", rows)
    lab.report()
    assert "damaged" not in capsys.readouterr().out
    assert [row["mean"] for row in lab.rows("cases_test", metric="return")] == ["3.0", "5.0"]
    assert {row["flattered"] for row in lab.rows("cases_test")} == {"False"}
    episodes = rlexp.load_results(lab.root).episodes
    assert episodes["failure"].fillna("none").tolist() == ["none"] * 4 + ["=cones"] * 4
    assert set(episodes["track"]) == {"007"}


def test_load_results_gives_frames_that_agree_with_one_another(lab):
    first, _ = lab.seeds({"agent.lr": 1}, [[1, 3], [5, 7]], cases=("=1+1", "b"))
    lab.run({"agent.lr": 2}, summary=UNSCORED)
    lab.eval(first, {"env.wind": 4}, gain=-1)
    (lab.root / "broken" / "seed0").mkdir(parents=True)
    with pytest.warns(UserWarning, match="broken"):
        results = rlexp.load_results(lab.root)

    assert results.runs[["group", "seed", "status", "agent.lr"]].to_numpy().tolist() == [
        ["lr=1", 0, "finished", 1],
        ["lr=1", 1, "finished", 1],
        ["lr=2", 0, "interrupted", 2],
    ]
    by_seed = results.episodes.groupby("seed")["return"].mean().to_dict()
    assert by_seed == results.summary.set_index("seed")["return"].to_dict() == {0: 2, 1: 6}
    assert set(results.episodes["case"]) == {"=1+1", "b"}
    assert results.curves.query("seed == 1")["train/return"].tolist() == [2, 1001]
    assert results.evals[["group", "env.wind", "return"]].to_numpy().tolist() == [["lr=1", 4, -1]]
