"""Clusters, and what Windows and macOS do differently."""

import os
import pickle
import signal
from types import SimpleNamespace

import pandas as pd
import pytest

from rlexp.cli.launching.cluster import Worker
from rlexp.core import recorder
from rlexp.experiment.progress import Interrupted

QUICK = "env=corridor agent=tally train.steps=200 episodes=1"


def test_a_sweep_by_spawn_gives_the_results_of_a_single_run(cli, workdir, monkeypatch):
    monkeypatch.setattr("multiprocessing.get_all_start_methods", lambda: ["spawn"])
    assert cli(f"-m {QUICK} seed=1").code == 0
    (spawned,) = workdir.glob("runs/*/*/seed1/episodes.csv")
    alone = cli(f"{QUICK} seed=1 root=alone").table("episodes.csv")
    pd.testing.assert_frame_equal(pd.read_csv(spawned), alone)


def test_help_prints_in_the_encoding_of_a_pipe_on_windows(spawn):
    process = spawn("env=maze agent=q --help", PYTHONIOENCODING="ascii")
    assert "agent.epsilon" in process.communicate()[0] and process.returncode == 0


def test_a_search_runs_in_a_path_that_a_url_would_mangle(cli, workdir):
    search = "search={trials:1,space:{seed:{choices:[1]}}}"
    assert cli(f"-m {QUICK} {search}", "root='my runs 100%20?'").code == 0
    assert [path.parent.parent.name for path in workdir.rglob("search.db")] == ["my runs 100%20?"]


def test_slurm_gets_its_settings_in_arrays_within_its_limit(cli, workdir, monkeypatch):
    """Only sbatch and the jobs' results are stood in for; submitit writes the scripts."""
    scripts = []

    def sbatch(executor, command):
        scripts.append((executor.max_num_timeout, executor._make_submission_file_text(command, "")))
        return SimpleNamespace(job_id=str(len(scripts)), num_tasks=1)

    finished = SimpleNamespace(return_value=SimpleNamespace(status="interrupted", message=""))
    monkeypatch.setattr("submitit.SlurmExecutor.affinity", classmethod(lambda cls: 2))
    monkeypatch.setattr("submitit.SlurmExecutor._submit_command", sbatch)
    monkeypatch.setattr("submitit.Job.results", lambda job: [finished])
    monkeypatch.setattr("submitit.Job.__del__", lambda job: None)
    monkeypatch.setattr("subprocess.check_output", lambda *_, **__: "MaxArraySize      = 3\n")
    monkeypatch.setenv("PYTHONPATH", os.environ.get("PYTHONPATH", ""))  # the launcher sets it
    cli(
        f"-m {QUICK} seed=range(5) hydra/launcher=submitit_slurm hydra.launcher.exclude='n1,n2' "
        "+hydra.launcher.additional_parameters.mail-type=END hydra.launcher.name=${agent.name}"
    )
    assert [timeouts > 0 for timeouts, _ in scripts] == [True, True]
    for (_, script), array in zip(scripts, ("0-2", "0-1"), strict=True):
        for option in (f"array={array}", "exclude=n1,n2", "mail-type=END", "job-name=tally"):
            assert f"#SBATCH --{option}" in script


class PreemptedJob:
    title, stall_s, folder = "job", None, SimpleNamespace(path=None)

    def execute(self, notify, stop):
        signal.raise_signal(signal.SIGUSR2)
        print("checkpoint")
        if stop.requested:
            raise Interrupted


@pytest.mark.skipif(not hasattr(signal, "SIGUSR2"), reason="Slurm's signal does not exist here")
def test_a_preempted_job_saves_a_checkpoint_and_is_then_requeued(workdir, capsys, monkeypatch):
    monkeypatch.setattr(pickle, "loads", lambda _: PreemptedJob())
    monkeypatch.setattr("rlexp.experiment.run.execute", PreemptedJob.execute)
    earlier = signal.signal(signal.SIGUSR2, lambda *_: exit("requeued"))  # as submitit's does
    try:
        with pytest.raises(SystemExit, match="requeued"):
            Worker([b""], workdir, {})(SimpleNamespace(job=0))
    finally:
        signal.signal(signal.SIGUSR2, earlier)
        recorder.stop()
    assert capsys.readouterr().out == "checkpoint\n"
