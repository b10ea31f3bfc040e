import json
import os
import signal
import time

import numpy as np
import pandas as pd
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from rlexp.core.archive import load_tree
from rlexp.experiment.training import Trainer

RACING = "episodes=1 env.tracks.validation=builtin +aug=[mirror,dropout,sensor_delay] "
RACING += "env.training.max_steps=40 agent.num_envs=16 agent.batch_size=64 env.frame_stack=2"
NORMALISED = "agent.normalise_observations=true agent.normalise_rewards=true"
HELD = "env=corridor agent=tally agent._target_=held.Held"


class Crash(BaseException):
    pass


def assert_same_run(first, second):
    for name in ("episodes.csv", "checkpoints/last.npz", "checkpoints/best.npz"):
        assert (first / name).read_bytes() == (second / name).read_bytes(), name
    curves = [
        pd.read_csv(run / "progress.csv").drop(columns="wall_seconds") for run in (first, second)
    ]
    pd.testing.assert_frame_equal(*curves)
    assert (np.diff(curves[1]["steps"]) > 0).all()
    events = EventAccumulator(str(second), purge_orphaned_data=False).Reload()
    assert (np.diff([event.step for event in events.Scalars("train/return")]) > 0).all()
    assert not (second / "checkpoints/resume.npz").exists()


@pytest.mark.parametrize(
    "line",
    [
        f"{RACING} agent=sac agent.learning_starts=1500 agent.warm_up_hold=5 agent.buffer_size=999",
        f"{RACING} agent=ppo agent.rollout_steps=256 {NORMALISED}",
        f"env=corridor agent=dqn agent.num_envs=8 agent.epsilon.schedule=per_episode {NORMALISED}",
        "env=corridor agent=tally",
    ],
)
def test_a_run_that_crashes_twice_ends_bit_for_bit_as_an_unbroken_one(cli, monkeypatch, line):
    line += " train.steps=4000 train.validations=4"
    unbroken, log = cli(f"{line} root=unbroken").folder, Trainer._log
    for saved_at, crash_at in ((800, 1300), (2400, 3200)):

        def log_then_crash(self, validate, saved_at=saved_at, crash_at=crash_at):
            log(self, validate)
            if saved_at <= self.env.steps < saved_at + 300:
                self._save(resumable=True)
            if self.env.steps >= crash_at:
                raise Crash

        with monkeypatch.context() as patch, pytest.raises(Crash):
            patch.setattr(Trainer, "_log", log_then_crash)
            cli(line)
    resumed = cli(line)
    assert "Resuming" in resumed.out
    assert_same_run(unbroken, resumed.folder)


def wait_until(process, is_so):
    while not is_so():
        assert process.poll() is None, process.communicate()[0]
        time.sleep(0.01)


def test_kill_9_changes_no_result(cli, spawn, workdir):
    def saved_at():
        return [path.stat().st_mtime_ns for path in workdir.glob("runs/**/resume.npz")]

    line = f"{HELD} train.steps=60000 train.checkpoint_s=0.02"
    for delay_s in (0.0, 0.11):
        before, process = saved_at(), spawn(line)
        wait_until(process, lambda before=before: saved_at() != before)
        time.sleep(delay_s)
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    assert "interrupted" in cli(f"{line} dry_run=true").out
    assert_same_run(cli(f"{line} root=unbroken").folder, cli(line).folder)


@pytest.mark.parametrize("flag", ["", "-m"])
def test_ctrl_c_leaves_a_checkpoint_that_eval_opens(cli, spawn, workdir, flag):
    process = spawn(f"{flag} {HELD} train.steps=1e9")
    wait_until(process, (workdir / "stepped").exists)
    (run,) = workdir.glob("runs/*/*/seed0")
    os.killpg(process.pid, signal.SIGINT)
    output = process.communicate(timeout=120)[0]
    assert process.returncode == 130 and "Traceback" not in output
    summary = json.loads((run / "summary.json").read_text())
    assert summary["status"] == "interrupted"
    assert summary["steps"] == load_tree(run / "checkpoints/resume.npz")["steps"] > 0
    assert cli("eval runs").summary["steps"] == summary["steps"]


def test_a_foreign_task_resumes_with_fresh_episodes(cli, monkeypatch):
    line, log = "env=cartpole agent=dqn train.steps=3200 train.checkpoint_s=0", Trainer._log

    def log_then_crash(self, validate):
        log(self, validate)
        if self.env.steps >= 320:
            raise Crash

    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(Trainer, "_log", log_then_crash)
        cli(line)
    progress = cli(f"{line} train.checkpoint_s=60").table("progress.csv")
    assert progress["steps"].tolist() == list(range(32, 3201, 32))
    assert progress["agent/lr"].is_monotonic_decreasing
