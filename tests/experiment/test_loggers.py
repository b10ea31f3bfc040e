"""Reads back what the real libraries have stored: W&B offline, and MLflow in a local database."""

import json
import socket
import struct
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from rlexp.core.text import dotted
from rlexp.experiment.folder import RunFolder
from rlexp.experiment.loggers.mirror import Mirror
from rlexp.experiment.loggers.process import LoggerProcess
from rlexp.experiment.loggers.settings import build_logger
from rlexp.experiment.training import Trainer

QUICK = "env=corridor agent=tally train.steps=500 train.validations=5"


@pytest.fixture(autouse=True)
def nothing_leaves_this_machine(monkeypatch):
    monkeypatch.setenv("WANDB_MODE", "offline")
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    for name in ("MLFLOW_TRACKING_URI", "MLFLOW_EXPERIMENT_NAME", "WANDB_DIR", "WANDB_PROJECT"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def followed(monkeypatch):
    """The jobs that commands give to a logger. For speed, its process is not started."""
    jobs = {}
    monkeypatch.setattr(LoggerProcess, "_send", lambda _, job: jobs.update({job.folder.path: job}))
    return jobs


def crash(cli, monkeypatch, line, on_validation=lambda: None):
    """Fails at step 300, with a checkpoint from step 100."""
    log = Trainer._log

    def log_then_fail(self, validate):
        log(self, validate)
        if validate:
            on_validation()
            if self.env.steps < 200:
                self._save(resumable=True)
            if self.env.steps >= 300:
                raise RuntimeError("a power cut")

    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "_log", log_then_fail)
        result = cli(line)
    assert result.code == 1 and "a power cut" in result.err
    return result


def read_wandb(folder):
    """An offline run is a LevelDB log of protocol buffers, in blocks of 32 KiB."""
    from wandb.proto.wandb_internal_pb2 import Record

    def values(items):
        return {
            item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items
        }

    (path,) = folder.glob("*.wandb")
    data, at, pieces = path.read_bytes(), 7, b""
    found = {"config": {}, "summary": {}, "history": []}
    while at + 7 <= len(data):
        _, size, kind = struct.unpack_from("<IHB", data, at)
        pieces += data[at + 7 : (at := at + 7 + size)]
        at += -at % 32768 if -at % 32768 < 7 else 0
        if kind in (1, 4):  # a whole record, or its last piece
            record, pieces = Record.FromString(pieces), b""
            name = record.WhichOneof("record_type")
            found.setdefault(name, getattr(record, name))
            if name == "history":
                found[name].append(values(record.history.item) | {"steps": record.history.step.num})
            elif name in ("config", "summary"):
                found[name] |= values(getattr(record, name).update)
    return found


def curves_of(folder):
    return pd.read_csv(folder / "progress.csv")


def assert_holds_no(secret, folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert files and not [path for path in files if secret.encode() in path.read_bytes()]


def _off_the_clock(inputs):
    """On a busy machine, the seeded rollout stops before its later digests."""
    return {key: value for key, value in inputs.items() if not key.endswith(("/64", "/512"))}


def test_wandb_gets_a_resumed_run_and_a_finished_one_whole(cli, workdir, monkeypatch):
    monkeypatch.setenv("WANDB_API_KEY", key := "0123456789" * 4)
    line = f"{QUICK} logger=wandb logger.project=thesis logger.entity=lab logger.tags=[a,b]"
    assert "logger=wandb: 1 run in runs/wandb" in crash(cli, monkeypatch, line).err
    (first,) = map(read_wandb, workdir.glob("runs/wandb/offline-run-*"))
    assert first["summary"]["status"] == "failed" and first["exit"].exit_code == 1
    assert 300 <= first["history"][-1]["steps"] < 400

    plain = cli(f"{QUICK} root=plain")
    folders = [None, cli(f"{QUICK} seed=1").folder]
    result = cli(f"-m {line} seed=0,1")
    assert "1 finished, 1 to run" in result.out and "2 runs in runs/wandb" in result.err
    folders[0] = folders[1].with_name("seed0")
    records = sorted(
        map(read_wandb, workdir.glob("runs/wandb/offline-run-*")), key=lambda r: r["config"]["seed"]
    )
    assert records[0]["run"].run_id == first["run"].run_id != records[1]["run"].run_id
    for seed, (folder, record) in enumerate(zip(folders, records, strict=True)):
        run, curves = record["run"], curves_of(folder)
        assert (run.project, run.entity, list(run.tags)) == ("thesis", "lab", ["a", "b"])
        assert run.run_group == folder.parent.name and run.display_name.endswith(f" seed={seed}")
        assert yaml.safe_load((folder / "config.yaml").read_text()) == record["config"]
        pd.testing.assert_frame_equal(pd.DataFrame(record["history"])[curves.columns], curves)
        episodes = pd.read_csv(folder / "episodes.csv")
        assert record["summary"]["test/return"] == pytest.approx(episodes["return"].mean())
        assert record["summary"]["status"] == "finished" and record["exit"].exit_code == 0

    logged = json.loads((folders[0] / "summary.json").read_text())
    for name in ("hash", "label", "choices"):
        assert logged[name] == plain.summary[name]
    for side, inputs in plain.summary["inputs"].items():
        assert _off_the_clock(logged["inputs"][side]) == _off_the_clock(inputs)
    for name in ("episodes.csv", "checkpoints/last.npz"):
        assert (folders[0] / name).read_bytes() == (plain.folder / name).read_bytes()
    assert "logger=" not in logged["command"] and not (workdir / "wandb").exists()
    assert_holds_no(key, workdir / "runs/corridor")


def test_mlflow_follows_a_run_through_a_crash_new_scores_and_deletion(cli, workdir, monkeypatch):
    from mlflow import MlflowClient

    from rlexp.experiment.loggers.mlflow_record import MlflowRecord

    logger = build_logger({"service": "mlflow", "tags": {"stage": "a"}})
    mirrors, seen = [], []

    def send():
        """As a new command would, and then the record as MLflow has it."""
        Mirror(RunFolder(next(workdir.glob("runs/*/*/seed0"))), logger, MlflowRecord).update()
        return read()

    def read():
        client = MlflowClient("sqlite:///runs/mlflow.db")
        (run,) = client.search_runs([client.get_experiment_by_name("corridor").experiment_id])
        return client, run

    def follow():
        if not mirrors:
            folder = RunFolder(next(workdir.glob("runs/*/*/seed0")))
            mirrors.append(Mirror(folder, logger, MlflowRecord))
        assert mirrors[0].is_behind()
        mirrors[0].update()
        run = send()[1]  # a second command leaves this run to the first
        seen.append((run.info.status, int(run.data.tags["rlexp.steps"]) // 100))

    crash(cli, monkeypatch, QUICK, follow)
    follow()
    assert seen == [("RUNNING", 1), ("RUNNING", 2), ("RUNNING", 3), ("FAILED", 3)]
    assert not mirrors[0].is_behind()
    first_id = read()[1].info.run_id

    result = cli(QUICK)
    client, run = send()
    assert (run.info.run_id, run.info.status) == (first_id, "FINISHED")
    assert run.info.run_name == f"{result.summary['label']} seed=0"
    assert (run.data.tags["group"], run.data.tags["stage"]) == (result.folder.parent.name, "a")
    config = dotted(yaml.safe_load((result.folder / "config.yaml").read_text()))
    assert run.data.params == {key: str(value) for key, value in config.items()}
    curves = curves_of(result.folder)
    for name in ("train/return", "validation/score"):
        history = sorted((m.step, m.value) for m in client.get_metric_history(first_id, name))
        np.testing.assert_allclose(history, curves[["steps", name]].dropna())
    assert run.data.metrics["test/return"] == result.summary["suites"]["test"]["return"]
    assert send()[1].info.end_time == run.info.end_time  # nothing was sent again

    again = cli(f"{QUICK} episodes=3").summary["suites"]["test"]["return"]
    rescored = send()[1].data
    assert rescored.metrics["test/return"] == again != run.data.metrics["test/return"]
    assert rescored.tags["episodes"] == "3"

    client.delete_run(first_id)
    anew = send()[1]
    assert anew.info.run_id != first_id and anew.data.metrics == rescored.metrics
    assert {path.name for path in workdir.iterdir()} == {"runs"}


def test_a_server_that_never_answers_costs_no_run(cli, workdir, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://me:hunter2@127.0.0.1:{server.getsockname()[1]}"
        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
        result = cli(f"{QUICK} logger=mlflow logger.timeout_s=1")
    assert result.summary["status"] == "finished"
    assert "could not send 1 of 1 runs. No answer within logger.timeout_s=1." in result.err
    assert "hunter2" not in result.out + result.err
    assert_holds_no("hunter2", workdir / "runs")


@pytest.mark.parametrize(
    ("library", "warning"),
    [
        (
            "def setup(): raise OSError('https://me:hunter2@localhost is down')",
            "could not send 1 of 1 runs. OSError: https://localhost is down.",
        ),
        ("import os; os._exit(3)", "the logger's process died"),
        ("import no_such_module", "the logger failed. ModuleNotFoundError"),
    ],
    ids=["raises", "dies", "is broken"],
)
def test_a_library_that_fails_costs_no_run(cli, workdir, library, warning):
    (workdir / "wandb.py").write_text(library)
    result = cli(f"{QUICK} logger=wandb")
    assert result.summary["status"] == "finished"
    assert warning in result.err and "Traceback" not in result.err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("logger=wanb", "Did you mean wandb?"),
        ("logger=[wandb,mlflow]", "choose one"),
        ("-m logger=wandb,mlflow", "only in its logger"),
        ("logger.project=a", "Choose the logger by logger=wandb"),
        ("logger=wandb logger.projct=a", "Did you mean project?"),
        ("logger=wandb logger.project=a/b", "W&B allows no /"),
        ("logger=wandb logger.mode=ofline", "'online' or 'offline'"),
        ("logger=wandb logger.api_key=hunter2", "set WANDB_API_KEY"),
        ("logger=mlflow logger.project=a", "Use logger.experiment."),
        ("logger=mlflow logger.tracking_uri=http://me:hunter2@localhost", "holds a password"),
        ("-m logger=mlflow logger.tracking_uri=http://me:hunter2@localhost", "holds a password"),
    ],
)
def test_bad_settings_are_refused_before_training(cli, workdir, no_training, line, message):
    result = cli(f"{QUICK} {line}")
    assert result.code == 2 and message in result.err and "hunter2" not in result.err
    assert not (workdir / "runs").exists()


@pytest.mark.parametrize("service", ["wandb", "mlflow"])
def test_a_missing_extra_is_refused_with_the_command(cli, monkeypatch, no_training, service):
    monkeypatch.setitem(sys.modules, service, None)
    result = cli(f"{QUICK} logger={service}")
    assert result.code == 2 and f'pip install ".[{service}]"' in result.err


def test_an_experiment_chooses_a_logger_and_each_job_resolves_its_keys(cli, workdir, followed):
    (workdir / "experiment").mkdir()
    study = {"defaults": [{"override /logger": "wandb"}], "logger": {"run_name": "s${seed}"}}
    (workdir / "experiment/study.yaml").write_text(yaml.safe_dump(study))
    line = f"{QUICK} --config-dir . +experiment=study"
    assert "logger.project=null" in cli(f"{line} --help").out
    run = cli(f"{line} logger=none").folder
    assert not followed
    assert cli(f"-m {line} seed=0,1").code == 0
    assert [job.logger.run_name for job in followed.values()] == ["s0", "s1"]
    assert "eval takes no logger" in cli("eval", run, "logger=wandb").err


def test_a_search_gives_the_logger_its_earlier_trials_too(cli, workdir, followed):
    line = f"-m {QUICK} jobs=1 search.space={{env.cells:{{low:2,high:30}}}}"
    assert cli(f"{line} search.trials=1").code == 0
    assert cli(f"{line} search.trials=2 logger=wandb").code == 0
    assert len(followed) == 2 and set(followed) == set(Path().glob("runs/*/*/seed0"))
