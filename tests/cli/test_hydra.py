"""Hydra's habits work here, and give what Hydra itself composes."""

import os
import re
import shlex
import shutil

import hydra
import pytest
import yaml
from hypothesis import HealthCheck, given, reject, settings
from hypothesis import strategies as st
from omegaconf import OmegaConf

from rlexp.config.composer import Composer
from rlexp.config.overrides import parse_single
from rlexp.config.planning import run_config
from rlexp.config.search_path import without_hydra
from rlexp.core.files import bundled

QUICK = "env=corridor agent=tally train.steps=200 episodes=1"


def composed(cli, line):
    result = cli("--cfg job", *shlex.split(line))
    assert result.code == 0, result.err
    return yaml.safe_load(result.out)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def folders(result):
    assert result.code == 0, result
    return re.findall(r"runs/\S+/seed\d+", result.out)


@pytest.fixture
def wide(monkeypatch):
    monkeypatch.setenv("COLUMNS", "300")


@pytest.fixture(scope="module")
def plain_hydra_app(tmp_path_factory):
    """rlexp's groups, over one file that holds the defaults and the tuning of racing with PPO."""
    folder = shutil.copytree(bundled("conf"), tmp_path_factory.mktemp("app") / "conf")
    defaults = run_config(Composer().compose([parse_single("agent=ppo")]).tree).dump()
    write(folder / "base.yaml", yaml.safe_dump(defaults))
    write(folder / "app.yaml", "defaults: [base, config, _self_]")
    return str(folder), Composer()


GROUPS = ["env/car=reference", "reward=reference", "+aug=mirror", "+aug=[mirror,warp]"]
VALUES = [
    "seed=7", "++seed=8", "agent.lr=1e-3", "agent={lr:0.5,epochs:2}", "agent.hidden.0=32",
    "agent.hidden=[8,16]", "name=s${seed}", "name='a b,${agent.hidden.1}'", "episodes=${seed}1",
    "agent.gae_lambda=${agent.gamma}", "agent.gamma=${.gae_lambda}0", "reward.cone=-3",
    "reward.orange_cone=${reward.cone}", "env.missing_cones=0.1", "~agent.epochs",
    "env.flicker=${env.missing_cones}", "root=${oc.env:NO_SUCH_VARIABLE,here}",
    "variant=${hydra:runtime.choices.env}", "env.sensor.range_m=8", "train.steps=3e6",
]  # fmt: skip


@settings(max_examples=15, suppress_health_check=list(HealthCheck))
@given(
    groups=st.lists(st.sampled_from(GROUPS), unique_by=lambda text: text[:4], max_size=2),
    values=st.lists(st.sampled_from(VALUES), unique=True, max_size=8),
)
def test_our_config_is_the_one_that_hydra_composes(plain_hydra_app, groups, values):
    folder, composer = plain_hydra_app
    arguments = [*values[:2], "agent=ppo", *groups, *values[2:]]
    with hydra.initialize_config_dir(folder, version_base="1.3"):
        try:
            theirs = hydra.compose("app", arguments, return_hydra_config=True)
            hydra.core.hydra_config.HydraConfig.instance().set_config(theirs)
            own_keys = OmegaConf.masked_copy(theirs, [key for key in theirs if key != "hydra"])
            expected = run_config(OmegaConf.to_container(own_keys, resolve=True))
        except Exception:  # such as a circle of references, or a key set after its deletion
            reject()
        finally:
            hydra.core.hydra_config.HydraConfig.instance().cfg = None
    assert run_config(composer.compose([*map(parse_single, arguments)]).tree) == expected


@pytest.mark.parametrize("name", ["env/car/dynamic", "tuned/gym_ppo", "aug/none", "reward/pong"])
def test_a_file_by_itself_is_where_hydra_puts_it(name):
    files = Composer().files
    assert files.preset(*name.rsplit("/", 1)) == without_hydra(files.load([], name))


def test_an_interpolation_gives_the_tuning_and_the_folder_of_the_plain_value(cli, wide):
    line = "env/obs=nearest env.missing_cones=0.1 env.flicker="
    assert composed(cli, line + "${env.missing_cones}") == composed(cli, line + "0.1")
    assert composed(cli, "name=nearest env.obs.kind=${name}")["train"]["steps"] == 4_000_000
    line = f"{QUICK} dry_run=true seed=9 env.cells="
    assert folders(cli(line + "${seed}")) == folders(cli(line + "9"))


def test_defaults_and_tuned_values_can_be_referred_to_edited_and_deleted(cli):
    tuned = composed(cli, "")["agent"]
    config = composed(cli, "agent.hidden[1]=7 name=g${agent.gamma}-${env.frame_stack} ~agent.lr")
    assert config["agent"]["hidden"] == [tuned["hidden"][0], 7]
    assert config["name"] == f"g{tuned['gamma']}-1" and config["agent"]["lr"] != tuned["lr"]
    assert composed(cli, "+experiment=pacsim ~aug.dropout")["aug"].keys() == {"mirror"}
    assert composed(cli, "+lr=0.25 agent.lr=${lr}")["agent"]["lr"] == 0.25


def test_a_key_of_ones_own_survives_an_override_and_the_stored_command(cli, workdir):
    write(workdir / "mine/experiment/own.yaml", "lr: 0.25\nagent:\n  lr: ${lr}")
    assert composed(cli, "--config-dir mine +experiment=own agent.lr=0.5")["agent"]["lr"] == 0.5
    command = cli(f"{QUICK} +size=6 env.cells=${{size}}").summary["command"]
    assert "is finished" in cli("", *shlex.split(command)[3:]).out


def test_a_sweep_has_one_time_and_numbers_its_jobs(cli, wide):
    line = f"-m {QUICK} dry_run=true env.cells=5,6,7 name=${{now:%f}} seed=${{hydra:job.num}}"
    found = [folder.split("/") for folder in folders(cli(line))]
    assert len({parts[1] for parts in found}) == 1 and found[0][1].isdigit()
    assert [parts[-1] for parts in found] == ["seed0", "seed1", "seed2"]


def test_glob_sweeps_over_a_groups_files(cli, wide):
    result = cli("-m env=maze agent=glob([q*,random],exclude=qrdqn) dry_run=true")
    assert re.findall(r"maze (\w+) seed", result.out) == ["q", "random"]


def test_a_group_of_ones_own_and_its_place_in_the_order(cli, workdir):
    write(workdir / "mine/debug/quick.yaml", "# @package _global_\ntrain: {steps: 77}")
    write(workdir / "mine/debug/bare.yaml", "train: {steps: 77}")
    write(workdir / "mine/experiment/long.yaml", "train: {steps: 99}")
    for line, steps in (
        ("+experiment=long +debug=quick", 77),
        ("debug=quick +experiment=long", 99),
    ):
        assert composed(cli, f"--config-dir mine {line}")["train"]["steps"] == steps
    assert "# @package _global_" in cli("--config-dir mine +debug=bare").err
    line = f"hydra.searchpath=[file://{workdir}/mine] +debug=quick"
    assert composed(cli, line)["train"]["steps"] == 77


def test_a_group_that_an_experiment_lists_can_be_chosen_again(cli, workdir):
    write(workdir / "mine/experiment/mirrored.yaml", "defaults: [/aug: mirror]")
    line = "--config-dir mine +experiment=mirrored +aug=dropout"
    assert composed(cli, line)["aug"].keys() == {"dropout"}


def test_the_job_is_named_after_rlexp(spawn):
    assert spawn("name=${hydra:job.name} --cfg job -p name").communicate()[0] == "rlexp\n"


def test_eval_takes_a_group_of_ones_own_but_no_lost_weight(cli, workdir):
    write(workdir / "mine/cond/short.yaml", "# @package _global_\nepisodes: 3")
    write(workdir / "mine/cond/long.yaml", "# @package _global_\ntrain: {steps: 9}")
    run = cli(QUICK).folder
    result = cli("eval --config-dir mine +cond=short out=at${now:%Y}", run)
    assert result.table("episodes.csv")["episode"].max() == 2 and result.folder.name[2:].isdigit()
    assert "how the agent was trained" in cli("eval --config-dir mine +cond=long", run).err
    assert "no weight for reward.goal" in cli("eval ~reward.goal", run).err


def test_a_primary_config_of_ones_own(cli, workdir):
    write(workdir / "more/experiment/long.yaml", "train: {steps: 300}")
    write(
        workdir / "mine/study.yaml",
        "defaults: [env: corridor, agent: tally, experiment: null, _self_]\n"
        "seed: 4\nhydra: {searchpath: ['file://more']}",
    )
    result = cli("--config-path mine --config-name study experiment=long episodes=1")
    assert (result.summary["seed"], result.summary["steps"] // 100) == (4, 3)
    assert "is finished" in cli("", *shlex.split(result.summary["command"])[3:]).out
    assert "is finished" in cli("--config-name config --config-path", result.folder).out
    with (result.folder / "config.yaml").open("a") as file:
        file.write("hydra: {launcher: {_target_: mine.Launcher}}")
    assert "lies in the run folder" in cli("--config-path", result.folder).err


def test_flags_that_show_the_config(cli):
    tuned = composed(cli, "agent=ppo")["agent"]
    assert composed(cli, "agent=ppo --resolve --package agent") == tuned
    assert composed(cli, "agent=ppo -p agent.lr") == tuned["lr"]
    assert yaml.safe_load(cli("--cfg hydra seed=1").out)["hydra"]["overrides"]["task"] == ["seed=1"]
    assert "agent/ppo" in cli("agent=ppo --info defaults").out
    assert f"lr: {tuned['lr']}" in cli("agent=ppo --info").out


@pytest.mark.parametrize(
    ("typed", "offered"), [("agent=pp", "agent=ppo"), ("agent=ppo agent.gae", "agent.gae_lambda=")]
)
def test_the_shell_completes_groups_and_keys(cli, monkeypatch, typed, offered):
    monkeypatch.setattr("sys.argv", ["rlexp"])
    monkeypatch.setenv("COMP_LINE", f"rlexp {typed}")
    assert cli("-sc query=bash").out.split() == [offered]
    assert cli("-sc install=bash").out.strip().endswith("hydra_bash_completion rlexp")


def test_env_set_reaches_the_task(cli, workdir, monkeypatch):
    monkeypatch.setenv("CELLS", "5")
    result = cli(f"{QUICK} +hydra.job.env_set.CELLS=8 env.cells=${{oc.env:CELLS}}")
    assert os.environ["CELLS"] == "8" and "cells=8" in result.summary["label"]


def test_eval_takes_interpolations_too(cli):
    run = cli(f"{QUICK} seed=2").folder
    assert len(cli("eval episodes=${seed}", run).table("episodes.csv")) == 2 * len(
        cli("eval", run).table("episodes.csv")
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("name=${nothing}", "name cannot be resolved"),
        ("name=${name}", "cannot be resolved"),
        ("name=${hydra:runtime.output_dir}", "has no value in rlexp"),
        ("agent.lr=???", "agent.lr cannot be resolved"),
        ("agent.hidden.9=1", "agent.hidden.9=1: "),
        ("agent.hidden.x=1", "agent.hidden.x=1: "),
        ("~agent.nothing", "does not exist"),
        ("~reward.cone", "0 to switch it off"),
        ("-m agent.lr=interval(0,1)", "search.space"),
        ("-m agent=glob(zz*)", "sweeps over nothing"),
        ("-m hydra/launcher=nosuch dry_run=true", "there is no nosuch"),
        ("-m hydra/launcher=submitit_slurm hydra.launcher.exclude=n1,n2", "quote it"),
        (
            "-m hydra/launcher=submitit_slurm hydra.launcher.mem=1 dry_run=true",
            "hydra.launcher.mem",
        ),
        ("hydra.launcher.mem_gb=1", "hydra/launcher=NAME"),
        ("hydra/sweeper=optuna", "`search`"),
        ("hydra.job.chdir=true", "working folder"),
        ("+hydra.job.env_set.A=${seed}", "once for all jobs"),
        ("+hydra.job.env_set.A=${oc.env:NO_SUCH_VARIABLE}", "NO_SUCH_VARIABLE"),
        ("hydra.job.env_copy=[NO_SUCH_VARIABLE]", "NO_SUCH_VARIABLE"),
        ("--config-name nothing", "--config-path DIR"),
        ("--resolve", "--cfg job"),
        ("+aug=mirror +aug=dropout", "+aug=[a,b]"),
        ("-m +hydra.sweeper.params.seed='0,1'", "is for files"),
        ("-m hydra/launcher=submitit_slurm +hydra.launcher.partiton=a dry_run=true", "partiton"),
        ("-m hydra/launcher=submitit_slurm hydra.launcher.qos=${nothing} dry_run=true", "qos"),
        ("env=maze agent=q env/car=dynamic", "has no such group"),
        ("--experimental-rerun x", "--experimental-rerun"),
    ],
)
def test_what_cannot_be_honoured_is_named(cli, workdir, no_training, line, message):
    result = cli(line)
    assert result.code == 2 and message in result.err and result.err.count("\n") == 1
    assert not (workdir / "runs").exists()
