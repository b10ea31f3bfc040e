import json
import re
import shutil

import pandas as pd
import pytest
import yaml
from tensorboard.backend.event_processing import data_provider, plugin_event_multiplexer
from tensorboard.context import RequestContext
from tensorboard.plugins.base_plugin import TBContext
from tensorboard.plugins.hparams import backend_context

from rlexp.core.files import bundled
from rlexp.experiment.catalogue import Catalogue
from rlexp.experiment.jobs import TrainJob
from rlexp.experiment.launcher import attempt
from rlexp.experiment.progress import Stop

QUICK = "env=corridor agent=tally train.steps=500"


def summaries(workdir):
    paths = sorted(workdir.glob("runs/*/*/seed*/summary.json"))
    return {path.parent: json.loads(path.read_text()) for path in paths}


def finish(process):
    output = process.communicate()[0]
    assert process.returncode == 0, output
    return output


def test_failures_show_at_once_and_the_rest_finish(spawn, workdir):
    process = spawn(
        "-m env=constant agent=tally train.steps=200 env.kwargs.fault=raise,die,a,b jobs=1"
    )
    output = process.communicate()[0]
    assert process.returncode == 1
    assert output.index("the toy broke") < output.index("SIGKILL") < output.index("finished\n")
    runs = summaries(workdir)
    assert sorted(s["status"] for s in runs.values()) == [
        "failed",
        "failed",
        "finished",
        "finished",
    ]
    logs = "".join(path.read_text() for path in workdir.rglob("log.txt"))
    assert "Traceback" in logs and "SIGKILL" in logs
    assert "failed" in (workdir / "runs/gym/report/summary.tex").read_text()


def test_adding_seeds_runs_only_those(cli, workdir):
    assert cli(f"-m {QUICK} seed=0,1").code == 0
    before = summaries(workdir)
    assert "5 jobs: 2 finished, 3 to run" in cli(f"-m {QUICK} seed=range(0,5)").out
    after = summaries(workdir)
    assert len(after) == 5 and all(after[run] == before[run] for run in before)
    assert "0 to run" in cli(f"-m {QUICK} seed=range(0,5)").out


def test_two_launchers_on_one_folder_train_each_run_once(spawn, workdir):
    (workdir / "counted.py").write_text(
        "from tally import Tally\n"
        "class Counted(Tally):\n"
        "    def learner(self, env, seed, *rest):\n"
        "        print(seed, file=open('trained.txt', 'a'), flush=True)\n"
        "        return super().learner(env, seed, *rest)\n"
    )
    line = f"-m {QUICK} agent._target_=counted.Counted seed=range(0,8) jobs=4"
    for process in [spawn(line), spawn(f"{line} env.cells=6")]:
        finish(process)
    assert sorted((workdir / "trained.txt").read_text().split()) == list("01234567")
    assert [s["status"] for s in summaries(workdir).values()] == ["finished"] * 8


def test_a_dry_run_lists_and_flags_and_trains_nothing(cli, workdir):
    result = cli("-m env=cartpole agent=ppo,sac seed=0,1 dry_run=true")
    assert result.code == 2 and not (workdir / "runs").exists()
    assert re.findall(r"^(new|invalid)", result.out, re.M) == ["new", "new", "invalid", "invalid"]


def test_each_job_has_one_thread_and_hparams_show_both_agents(spawn, workdir):
    finish(spawn("-m env=corridor agent=dqn,ppo train.steps=1200 agent.hidden=[8,8]"))
    for run, summary in summaries(workdir).items():
        assert re.fullmatch(r"[\w.+-]+", run.parent.name)
        assert summary["hardware"]["torch_threads"] == summary["hardware"]["numba_threads"] == 1

    events = plugin_event_multiplexer.EventMultiplexer().AddRunsFromDirectory("runs").Reload()
    provider = data_provider.MultiplexerDataProvider(events, "runs")
    context, request = backend_context.Context(TBContext(data_provider=provider)), RequestContext()
    experiment = context.experiment_from_metadata(
        request, "", True, context.hparams_metadata(request, ""),
        context.hparams_from_data_provider(request, "", None),
    )  # fmt: skip
    assert {"agent.epsilon.end", "agent.clip_range"} <= {k.name for k in experiment.hparam_infos}
    tags = [metric.name.tag for metric in experiment.metric_infos]
    assert "test/return" in tags
    assert tags[:3] == [f"Results/test/{metric}" for metric in ("length", "return", "success")]


def write_experiment(workdir, **keys):
    (workdir / "experiment").mkdir()
    groups = [{"override /env": "corridor"}, {"override /agent": "tally"}]
    study = {"defaults": groups, "train": {"steps": 400}} | keys
    (workdir / "experiment/study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    return "--config-dir . +experiment=study"


def test_an_ablation_goes_from_yaml_to_its_table(cli, workdir):
    variants = {"base": None, "long & 100%": ["env.cells=9"], "idle": ["agent=random"]}
    sweeper = {"sweeper": {"params": {"seed": "0,1"}}}
    line = write_experiment(workdir, variants=variants, baseline="base", hydra=sweeper)
    assert "a study of 6 jobs. Add -m" in cli(line).err
    cli(f"{QUICK} name=study env.cells=3")  # not of this sweep, but of its study
    assert cli(f"-m {line}").code == 0
    table = (workdir / "runs/study/report/summary.csv").read_text()
    assert all(name in table for name in variants) and table.count(",test,") == 4 * 3
    assert "finished" in cli(f"{line} variant=idle seed=1").out


def test_a_variants_label_names_a_swept_task(cli, workdir):
    sweeper = {"sweeper": {"params": {"env": "corridor,constant"}}}
    line = write_experiment(workdir, variants={"base": None}, hydra=sweeper)
    listed = cli(f"-m {line} dry_run=true").out
    assert "corridor base seed=0" in listed and "constant base seed=0" in listed


def test_a_search_prunes_resumes_and_writes_its_winner(cli, workdir):
    space = {
        "env.cells": {"low": 2, "high": 30, "log": True},
        "agent.num_envs": {"choices": [2, 4]},
    }
    line = "-m jobs=1 train.steps=8000 " + write_experiment(workdir, search={"space": space})
    assert cli(f"{line} search.trials=5").code == 0
    result = cli(f"{line} search.trials=12")
    assert result.code == 0 and result.out.count("/12]") == 7 and "pruned" in result.out
    runs = [s for s in summaries(workdir).values() if s["status"] == "finished"]
    winner = cli("--config-dir runs/study +experiment=best").summary
    assert winner["validation"]["score"] == max(s["validation"]["score"] for s in runs)
    assert not list(workdir.rglob("resume.npz"))


def test_a_search_checks_the_ends_of_its_ranges_first(cli, workdir):
    line = write_experiment(workdir, search={"space": {"env.cells": {"low": 0, "high": 5}}})
    assert "env.cells=0" in cli(f"-m {line}").err and not (workdir / "runs").exists()


def test_submitit_fills_the_same_folders(cli, spawn, workdir):
    finish(spawn(f"-m {QUICK} seed=0,1 hydra/launcher=submitit_local hydra.launcher.timeout_min=5"))
    assert "2 finished, 0 to run" in cli(f"-m {QUICK} seed=0,1").out
    here = cli(f"{QUICK} root=here").table("episodes.csv")
    pd.testing.assert_frame_equal(
        pd.read_csv(next(iter(summaries(workdir))) / "episodes.csv"), here
    )


def test_a_job_whose_data_change_while_it_waits_is_not_filed_under_the_old_hash(configure, workdir):
    first, second = sorted(bundled("tracks").glob("*.yaml"))[:2]
    shutil.copy(first, "mine.yaml")
    job = TrainJob(configure("agent=random env.tracks.train=mine.yaml"), "a", "", {}, Catalogue())
    job.place(Catalogue())
    shutil.copy(second, "mine.yaml")
    assert "changed while it waited" in attempt(job, print, Stop()).message
    assert not (workdir / "runs").exists()


def test_a_variant_that_equals_the_baseline_is_named_and_the_baseline_stays(cli, workdir):
    variants = {"same": ["env.cells=6"], "long": ["env.cells=9"], "full": []}
    line = write_experiment(workdir, variants=variants, baseline="full")
    assert "same seed=0 is the same as full seed=0" in cli(f"-m {line}").out
    assert cli(f"-m {line} variant=long").code == 0
    assert (workdir / "runs/study/report/ablation_test.tex").exists()


def test_an_experiments_evals_are_checked_before_training(cli, workdir):
    line = write_experiment(workdir, evals=[{"overrides": ["epsilom=0,0.4"]}])
    assert "Did you mean epsilon" in cli(f"-m {line}").err and not (workdir / "runs").exists()


def test_an_experiment_can_name_the_cluster(spawn, workdir):
    groups = [{"override /hydra/launcher": "submitit_local"}]
    groups += [{"override /env": "corridor"}, {"override /agent": "tally"}]
    finish(spawn(f"-m {write_experiment(workdir, defaults=groups)}"))
    assert list(workdir.glob("runs/.cluster/.submitit/*"))


@pytest.mark.parametrize(
    ("more", "folder"), [("", "runs"), ("name=study variant=b,a", "runs/study/only-a+b")]
)
def test_a_sweep_over_tasks_ends_in_one_report(cli, workdir, monkeypatch, more, folder):
    reports = []
    monkeypatch.setattr("rlexp.cli.train.run_sweep", lambda *_: 0)
    monkeypatch.setattr("rlexp.cli.report.report_runs", lambda *a, **_: reports.append(a))
    assert cli(f"-m env=corridor,constant agent=tally {more}").code == 0
    ((_, directory, runs),) = reports
    assert directory.as_posix() == folder and len(runs) == 2
