"""Nothing of the user's is replaced or deleted, and no result is blanked."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

QUICK = "env=corridor agent=tally train.steps=200"


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("trained", "line", "file"),
    [
        (QUICK, "report runs figures=false out=paper", "paper/summary.tex"),
        (QUICK, "eval runs out=paper", "paper/episodes.csv"),
        (QUICK, "eval runs record=true out=paper", "paper/steps.csv"),
        (None, f"-m {QUICK} root=paper", "paper/corridor/report/index.html"),
        ("env=corridor agent=dqn train.steps=50", "export runs out=paper/p.onnx", "paper/p.onnx"),
        ("env=maze agent=q train.steps=2e4", "watch runs video=paper/a.gif", "paper/a.gif"),
        (None, "tracks generate count=2 out=paper", "paper/track_1.yaml"),
        (None, "tracks convert circuit_01 out=paper/a.csv", "paper/a.csv"),
        (None, "tracks show circuit_01 out=paper/a.svg", "paper/a.svg"),
        (None, "tournament simple strong episodes=2 out=paper", "paper/ratings.csv"),
    ],
)
def test_only_rlexps_own_unedited_files_are_replaced(cli, trained, line, file):
    assert not trained or cli(trained).code == 0
    Path(file).parent.mkdir(parents=True)
    Path(file).write_text("mine")
    result = cli(line)
    assert result.code == 2 and "overwrite=true" in result.err and Path(file).name in result.err
    assert contents("paper") == {Path(file): b"mine"}

    assert cli(line, "overwrite=true").code == 0 and Path(file).read_bytes() != b"mine"
    assert cli(line).code == 0
    Path(file).write_bytes(edited := Path(file).read_bytes() + b" ")
    assert cli(line).code == 2 and Path(file).read_bytes() == edited


def test_an_eval_leaves_the_users_steps_csv(cli):
    cli(QUICK)
    cli("eval runs out=paper")
    Path("paper/steps.csv").write_text("mine")
    assert cli("eval runs out=paper").code == 0 and Path("paper/steps.csv").read_text() == "mine"


def test_a_report_of_release_0_1_is_replaced(cli):
    cli(QUICK)
    Path("runs/report").mkdir()
    for name in (names := ["summary.tex", "tables.tex", "evals.csv"]):
        Path("runs/report", name).write_text("old")
    Path("runs/report/.manifest.json").write_text(json.dumps(dict.fromkeys(names, "")))
    assert cli("report runs figures=false").code == 0
    assert not Path("runs/report/evals.csv").exists()


def test_a_report_never_shrinks(cli):
    cli(f"-m {QUICK} seed=0,1")
    folder = Path("runs/corridor/report")
    figures = {path: path.read_bytes() for path in folder.glob("*.p??")}
    assert cli("report runs/corridor figures=false").code == 0
    assert "data:image/png" in (folder / "index.html").read_text()
    cli(f"{QUICK} seed=2")
    assert "out of date" in cli("report runs/corridor figures=false").out
    assert figures and all(path.read_bytes() == figures[path] for path in figures)
    assert cli(f"-m {QUICK} seed=3").code == 0
    assert set(pd.read_csv(folder / "summary.csv")["seeds"]) == {4}


@pytest.mark.parametrize("lost", ["checkpoints", "checkpoints/best.npz"])
def test_without_its_best_checkpoint_a_run_keeps_its_results(cli, lost):
    run = cli(QUICK).folder
    shutil.move(run / lost, "lost")
    before = contents(run)
    for line in (f"{QUICK} episodes=3", "eval runs"):
        result = cli(line)
        assert result.code == 2 and "best.npz is missing" in result.err
    assert "best.npz is missing" in cli(QUICK).out and contents(run) == before


def test_lost_episodes_are_named_and_scored_again(cli):
    run = cli(QUICK).folder
    before = (run / "episodes.csv").read_bytes()
    (run / "episodes.csv").unlink()
    report = cli("report runs figures=false").out
    assert "episodes.csv is missing" in report and "tally" in report
    assert "episodes.csv" in cli(QUICK).out and (run / "episodes.csv").read_bytes() == before


def test_scoring_that_fails_leaves_the_earlier_results(cli, monkeypatch):
    run = cli(QUICK).folder
    before = contents(run)
    monkeypatch.setattr("rlexp.experiment.evaluation.Evaluator.score", lambda *_, **__: 1 / 0)
    assert cli(f"{QUICK} episodes=3").code == 1 and contents(run) == before


def test_a_run_that_lost_its_summary_is_not_trained_over(cli):
    run = cli(QUICK).folder
    (run / "summary.json").unlink()
    before = contents(run)
    assert "summary.json is missing" in cli(QUICK).err and contents(run) == before
