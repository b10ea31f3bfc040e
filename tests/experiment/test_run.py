import re
import shlex
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import rlexp
from rlexp.core.archive import load_tree
from rlexp.core.files import bundled
from rlexp.core.task import Task

QUICK = "env=corridor agent=tally train.steps=2000"
RACING = "agent=ppo train.steps=2000 train.validations=1 episodes=2 env.tracks.validation=builtin"


def test_a_run_leaves_the_documented_files(cli):
    result = cli(f"{RACING} +aug=mirror")
    assert re.fullmatch(r"[\w.+-]+-[0-9a-f]{10}", result.folder.parent.name)
    assert result.folder.parts[-4:-2] == ("runs", "fsracing") and result.folder.name == "seed0"
    assert sorted(p.name for p in result.folder.glob("checkpoints/*")) == ["best.npz", "last.npz"]
    assert "tracks fetch" in result.out

    summary, episodes = result.summary, result.table("episodes.csv")
    assert (summary["format"], summary["status"], summary["steps"]) == (2, "finished", 2048)
    assert list(summary["suites"]) == ["test", "mirrored", "missing10"]
    assert list(episodes)[:9] == [
        "suite", "case", "episode", "return", "length", "success",
        "cones", "lap_time_s", "speed_kmh",
    ]  # fmt: skip
    means = episodes.groupby("suite")["return"].mean()
    assert {name: suite["return"] for name, suite in summary["suites"].items()} == pytest.approx(
        means.to_dict()
    )


def test_tensorboard_and_the_csv_hold_the_same_curves(cli):
    result = cli(QUICK)
    progress, events = result.table("progress.csv"), EventAccumulator(str(result.folder)).Reload()
    np.testing.assert_allclose(
        progress["reward/goal"] + progress["reward/step"], progress["train/return"], atol=1e-12
    )
    for tag in ("reward/goal", "train/return", "validation/score"):
        rows = progress.dropna(subset=tag)
        assert [event.step for event in events.Scalars(tag)] == rows["steps"].tolist()
        assert [event.value for event in events.Scalars(tag)] == pytest.approx(rows[tag].tolist())


def test_the_same_seed_gives_the_same_episodes_and_another_does_not(cli):
    first, again, other = (
        (cli(f"{RACING} {more}").folder / "episodes.csv").read_bytes()
        for more in ("root=a", "root=b", "root=a seed=1")
    )
    assert first == again != other


def test_the_stored_command_names_the_same_run(cli):
    result = cli(QUICK, "name=50% & <b> é", "reward.step=-0.02")
    assert result.folder.parts[-3] == "50% & <b> é"
    again = cli("", *shlex.split(result.summary["command"])[3:])
    assert again.folder == result.folder and "finished" in again.out


def test_a_name_cannot_lead_out_of_the_root(cli, workdir):
    assert cli(QUICK, "name=../../out").folder.resolve().parents[2] == workdir / "runs"


@pytest.mark.parametrize("agent", ["dqn", "ppo agent.rollout_steps=200"])
def test_one_and_eight_environments_save_at_the_same_steps(cli, agent):
    line = f"env=corridor agent={agent} train.steps=1601 train.validations=4"
    one, eight = (cli(f"{line} agent.num_envs={count}") for count in (1, 8))
    marks = [
        r.table("progress.csv").dropna(subset="validation/score")["steps"] for r in (one, eight)
    ]
    assert (abs(marks[0].to_numpy() - marks[1].to_numpy()) < 8).all()
    assert (one.summary["steps"], eight.summary["steps"]) == (1601, 1608)


def test_the_best_checkpoint_is_the_best_on_validation_wherever_it_is_moved(
    cli, workdir, monkeypatch
):
    # Prefer the worst agent, so that the chosen one and its normalisation are early ones.
    monkeypatch.setattr(Task, "score", lambda _, episodes: -episodes["return"])
    result = cli("env=lopsided agent=ppo train.steps=12288")
    scores = result.table("progress.csv").set_index("steps")["validation/score"]
    summary, episodes = result.summary, result.table("episodes.csv")
    assert summary["validation"]["steps"] == scores.idxmax() < summary["steps"]

    moved = shutil.move(result.folder, workdir / "moved")
    validation = cli("eval suite=validation", moved).summary["suites"]["validation"]
    assert validation["return"] == pytest.approx(-scores.max(), rel=1e-12)
    pd.testing.assert_frame_equal(cli("eval", moved).table("episodes.csv"), episodes)


def test_a_nan_names_the_env_the_step_and_the_field(cli, workdir):
    result = cli("env=constant agent=tally env.kwargs.fault=hole")
    assert result.code == 1 and "Traceback" not in result.err
    assert "env=gym" in result.err and "obs_1" in result.err and "step 12" in result.err
    assert '"failed"' in next(workdir.rglob("summary.json")).read_text()


def test_a_diverging_agent_is_stopped(cli):
    result = cli("env=cartpole agent=dqn agent.lr=1e30 train.steps=5000")
    assert result.code == 1 and "NaN" in result.err and "agent.lr" in result.err


def test_the_hash_follows_content_and_not_spelling(cli, workdir):
    def planned(more):
        return re.search(r"-([0-9a-f]{10})/", cli(f"dry_run=true {more}").out)[1]

    first, second = sorted(bundled("tracks").glob("*.yaml"))[:2]
    shutil.copy(first, "mine.yaml")
    before = planned("env.tracks.train=mine.yaml")
    assert planned(f"env.tracks.train={first}") == before
    shutil.copy(second, "mine.yaml")
    assert planned("env.tracks.train=mine.yaml") != before
    same = "seed=3 env/car=grip env.missing_cones=0 env.tracks.test=mine.yaml episodes=1 name=x"
    assert planned(same) == planned("") != planned("reward.cone=-1")


def test_an_edit_to_a_users_own_task_trains_afresh(spawn, workdir):
    source = (Path(__file__).parents[1] / "own/toys.py").read_text()

    def planned(text):
        (workdir / "edited.py").write_text(text)
        return spawn("env=gym env.id=edited:Constant-v0 agent=ppo dry_run=true").communicate()[0]

    assert (
        planned(source) == planned(f"{source}# words\n") != planned(source.replace("1.0,", "2.0,"))
    )


def test_other_test_settings_score_again_and_keep_the_earlier_result(cli):
    first = cli(f"{QUICK} episodes=3")
    trained_at = (first.folder / "checkpoints/best.npz").stat().st_mtime_ns
    second = cli(f"{QUICK} episodes=5")
    assert (second.folder / "checkpoints/best.npz").stat().st_mtime_ns == trained_at
    assert len(second.table("episodes.csv")) == 5
    assert len(pd.read_csv(next(first.folder.glob("evals/*/episodes.csv")))) == 3


def test_fetching_the_circuits_adds_their_suites_without_training(cli, shared):
    before = cli(RACING)
    rows = before.table("episodes.csv")
    assert cli("tracks fetch", f"from={shared / 'tracks/pacsim'}").code == 0
    after = cli(RACING)
    assert after.folder == before.folder and "scoring" in after.out
    pd.testing.assert_frame_equal(after.table("episodes.csv")[: len(rows)], rows)
    assert after.summary["suite_details"]["competition_mirrored"]["cases"] == 14
    assert "competition" not in cli(f"{RACING} env/tracks=pacsim").summary["suites"]


def test_results_say_when_a_tested_track_was_trained_on(cli):
    assert "test: training also used" in cli(RACING).out


def test_init_from_goes_on_from_the_saved_agent(cli):
    line = "env=lopsided agent=sac episodes=1 train.validations=1"
    start = cli(f"{line} train.steps=1500").folder
    more = cli(f"{line} train.steps=8 seed=1 init_from={start}").folder
    first, then = (load_tree(run / "checkpoints/last.npz")["weights"] for run in (start, more))
    np.testing.assert_equal(then["parameters"], first["parameters"])
    assert "normalise" in cli(f"{line} init_from={start} agent.normalise_observations=false").err
    assert "agent.hidden" in cli(f"{line} init_from={start} agent.hidden=[8]").err
    assert "cannot start agent=ppo" in cli(f"env=lopsided agent=ppo init_from={start}").err


def test_a_loaded_agent_balances_the_real_cartpole(cli):
    policy, env = (
        rlexp.load_agent(cli("env=cartpole agent=ppo").folder),
        gymnasium.make("CartPole-v1"),
    )
    obs, _ = env.reset(seed=0)
    for _ in range(200):
        obs, _, fell, _, _ = env.step(policy(obs))
        assert not fell


def test_a_run_can_start_from_the_folder_that_it_will_join(cli):
    start = cli(QUICK).folder
    assert f"init_from={start}" in cli(f"{QUICK} seed=1 init_from=runs").summary["command"]


def test_a_file_named_in_a_tasks_kwargs_is_hashed(cli, workdir):
    folders = set()
    for content in ("a", "b", "a"):
        (workdir / "level.txt").write_text(content)
        folders.add(cli("env=constant agent=random env.kwargs.fault=level.txt").folder)
    assert len(folders) == 2
    (workdir / "level.txt").write_text("c")
    assert "Changed since training: level.txt" in cli("eval", folders.pop()).out
