import shlex

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from rlexp.config.composer import Composer
from rlexp.config.overrides import Override, parse, parse_single
from rlexp.config.planning import plan, plan_all
from rlexp.config.sweeps import list_requests
from rlexp.core.files import bundled
from rlexp.experiment.catalogue import Catalogue
from rlexp.experiment.config import Train


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("+agnet.lr=1", "no option agnet. Did you mean agent?"),
        ("agent.gama=0.9", "no option agent.gama. Did you mean gamma?"),
        ("env.sensor.rnage_m=8", "Did you mean range_m?"),
        ("env.car=dynamic", "as in env/car=dynamic"),
        ("env/car=dinamic", "Did you mean dynamic?"),
        ("env/cars=grip", "Did you mean env/car"),
        ("env=pong env/car=grip", "env/car"),
        ("agent=SAC", "Did you mean sac?"),
        ("agent.gamma=1.5", "agent.gamma=1.5: it should be less than or equal to 1"),
        ("agent.lr=nan", "finite"),
        ("agent.lr=true", "should be a number"),
        ("train.steps=2.5", "train.steps=2.5"),
        ("train=5", "such as train.steps="),
        ("seed=-1", "seed=-1"),
        ("agent=dqn", "needs discrete actions"),
        ("env=cartpole agent=sac", "needs continuous actions"),
        ("env=cartpole agent=pursuit", "cannot act in env=cartpole"),
        ("env=cartpole agent=ppo +aug=mirror", "has no augmentation mirror"),
        ("+aug=dropout aug.dropout.level=2", "aug.dropout.level=2"),
        ("reward.cones=-5", "no reward term cones. Did you mean cone"),
        ("env=cartpole agent=ppo reward=reference", "had alignment in its info"),
        ("env=corridor agent=tally env.name=mine", "no weight for reward.goal"),
        ("env.car.downforce_kg_per_m=2", "`model: dynamic`"),
        ("eval runs --cfg job", "Leave it out"),
        ("agent.features=[sped]", "Did you mean speed"),
        ("agent.buffer_size=1e12 train.steps=1e12", "GB"),
        ("env.tracks.train=nowhere.yaml", "nowhere.yaml"),
        ("env.tracks.test=broken.yaml", "broken.yaml"),
        ("env/tracks=pacsim", "tracks fetch"),
        ("suite=competition", "tracks fetch"),
        ("init_from=nowhere", "no folder"),
        ("root=broken.yaml", "not a folder"),
        ("env=gym agent=ppo", "needs a value for env.id"),
        ("env=gym env.id=Cartpole-v1 agent=ppo", "Did you mean CartPole-v1"),
        ("env=gym env.id=nothing:Env-v0 agent=ppo", "there is no module nothing"),
        ("env=cartpole agent=ppo env.kwargs.colour=red", "colour"),
        ("seed=0,1", "Add -m"),
        ("-m agent=sac,ppo agent.tau=0.1", "Only some jobs have agent.tau"),
        ("-m seed=range(0,1000000000)", "more than 10,000 jobs"),
        ("seed=" + "[" * 500, "nested"),
        ("hydra.run.dir=x", "root="),
        ("reprot", "Did you mean report"),
        ("--multi", "unrecognized"),
        ("--seed 1", "as in seed=1"),
        ("env=Hopper-v5", "env=gym env.id=Hopper-v5"),
        ("agent=ideas.Gentle", "agent._target_=ideas.Gentle"),
        ("train.steps=10k", "no unit"),
        ("env=gym env.id=toys.Constant agent=q", "env.id=my_module:MyEnv for a class"),
        ("env=gym env.id=tally:TallyLearner agent=q", "subclass of gymnasium.Env"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(
    cli, workdir, no_training, monkeypatch, line, message
):
    monkeypatch.setattr("rlexp.envs.gym.probe._MAX_SEARCH_STEPS", 50)  # else it searches for 5 s
    (workdir / "broken.yaml").write_text("track: [")
    result = cli(line)
    assert result.code == 2
    assert message in result.err and result.err.count("\n") == 1
    assert not (workdir / "runs").exists()


def composed(cli, line):
    result = cli(f"--cfg job {line}")
    assert result.code == 0, result.err
    return yaml.safe_load(result.out)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())


def test_tuned_files_touch_only_the_agent_and_training():
    composer = Composer()
    for path in bundled("conf").glob("tuned/*.yaml"):
        assert composer.files.preset("tuned", path.stem).keys() == {"agent", "train"}, path.name


def test_every_tuned_file_suits_its_agent(configure):
    composer = Composer()
    for path in bundled("conf").glob("tuned/*.yaml"):
        tuned, agent = composer.files.preset("tuned", path.stem), path.stem.rpartition("_")[2]
        settings = type(configure(f"env=corridor agent={agent}").agent)
        assert settings(name=agent, **tuned["agent"]).num_envs > 1, path.name
        assert Train(**tuned["train"]).steps > 1000, path.name


def test_a_users_agent_keeps_the_tuning_and_its_own_values(cli, workdir):
    write(workdir / "mine/agent/bold.yaml", "defaults: [sac, _self_]\nlr: 0.123\n")
    tuned, mine = composed(cli, "agent=sac"), composed(cli, "agent=bold --config-dir mine")
    assert tuned["agent"]["num_envs"] > 1
    assert mine == tuned | {"agent": tuned["agent"] | {"lr": 0.123}}


def test_the_command_line_wins_over_an_experiment_and_that_over_the_tuning(cli, workdir):
    write(
        workdir / "mine/experiment/study.yaml",
        "# @package _global_\ndefaults:\n- override /agent: ppo\n- override /reward: reference\n"
        "agent: {lr: 0.5, epochs: 7}\naug: {mirror: {}}\nreward: {cone: -1}\n",
    )
    line = "--config-dir mine +experiment=study"
    config = composed(cli, f"{line} agent.lr=0.25 train.steps=3e6 +aug=dropout")
    assert (config["agent"]["lr"], config["agent"]["epochs"]) == (0.25, 7)
    assert (config["reward"]["cone"], config["reward"]["lap"]) == (-1, 200)
    assert (config["name"], config["train"]["steps"]) == ("study", 3_000_000)
    assert list(config["aug"]) == ["dropout"]
    assert composed(cli, f"{line} +aug=none")["aug"] == {}


def test_a_partial_reward_preset_keeps_the_other_weights(cli, workdir):
    write(workdir / "mine/reward/careful.yaml", "cone: -99\n")
    own = composed(cli, "")["reward"]
    assert composed(cli, "reward=careful --config-dir mine")["reward"] == own | {"cone": -99}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("mine", "lr: [", "not valid YAML"),
        ("mine", "lr: 1\nlr: 2", "duplicate key"),
        ("mine", "just words", "key: value"),
        ("mine", "lr: 1", "_target_"),
        ("mine", "defaults: [sacc]", "sacc"),
        ("mine", "a: " + "[" * 99 + "]" * 99, "levels"),
        (
            "mine",
            "a0: &a0 [1]\n" + "".join(f"a{k + 1}: &a{k + 1} [*a{k}, *a{k}]\n" for k in range(40)),
            "values",
        ),
        ("mine", "_target_: os.getcwd\nname: x", "must be a subclass"),
        ("mine", "# @package _global_\nhydra: {launcher: {mem_gb: 1}}", "override /hydra/launcher"),
        ("sac", "lr: 1", "Rename"),
    ],
)
def test_a_bad_yaml_file_is_named(cli, workdir, name, text, message):
    write(workdir / f"mine/agent/{name}.yaml", text)
    result = cli(f"agent={name} --config-dir mine")
    assert result.code == 2 and message in result.err


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("hydra: {sweep: {dir: x}}", "hydra.sweep.dir"),
        ("hydra: {run: {dir: x}, sweeper: {params: {seed: '0,1'}}}", "hydra.run.dir"),
        ("hydra: {sweeper: {max_batch_size: 2}}", "hydra.sweeper.max_batch_size"),
        ("defaults: [override /hydra/job_logging: none]", "hydra/job_logging"),
    ],
)
def test_hydra_settings_that_would_do_nothing_are_refused_in_a_file(cli, workdir, text, key):
    write(workdir / "mine/experiment/study.yaml", text)
    result = cli("-m --config-dir mine +experiment=study")
    assert result.code == 2 and result.err.count("\n") == 1
    assert f"study.yaml: {key} has no effect" in result.err and "Leave it out" in result.err
    assert not (workdir / "runs").exists()


def test_a_file_may_hold_hydras_sweeps_and_launcher_settings(cli, workdir):
    write(
        workdir / "mine/experiment/study.yaml",
        "defaults: [override /hydra/launcher: submitit_local]\n"
        "hydra: {launcher: {timeout_min: 5}, sweeper: {params: {seed: '0,1', agent.lr: 0.1}}}",
    )
    assert "2 jobs, 0 invalid" in cli("-m --config-dir mine +experiment=study dry_run=true").out


def test_an_experiments_eval_options_are_checked_before_training(cli, workdir):
    write(workdir / "mine/experiment/study.yaml", "evals: [overrides: [checkpoint=lats]]")
    result = cli("-m --config-dir mine +experiment=study env=corridor agent=tally")
    assert result.code == 2 and "checkpoint=lats" in result.err
    assert not (workdir / "runs").exists()


def test_jobs_planned_together_are_those_planned_alone(workdir):
    composer = Composer()
    sweeps = [parse(text) for text in ("agent.lr=0.1,0.2", "seed=0,1")]
    requests, _ = list_requests(composer, sweeps)
    together, _ = plan_all(composer, requests)
    alone = [plan(composer, each, Catalogue()) for each in requests]
    assert list(map(vars, together)) == list(map(vars, alone))


def test_a_name_is_printed_as_it_is(cli):
    assert "a:car:b" in cli("root=a:car:b dry_run=true").out


@given(st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]), min_size=1))
def test_any_text_survives_being_typed_again(text):
    (typed,) = shlex.split(shlex.join([str(Override("name", text))]))
    assert parse_single(typed) == Override("name", text)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("a=pistas/são joão (2).csv", ["pistas/são joão (2).csv"]),
        ("a=runs/x=1/[b]", ["runs/x=1/[b]"]),
        ("a=[é.csv,b.csv]", [["é.csv", "b.csv"]]),
        ("a=é,b", ["é", "b"]),
        ("+a=none,mirror,[mirror,dropout]", ["none", "mirror", ["mirror", "dropout"]]),
        ("a=range(1,4)", [1, 2, 3]),
    ],
)
def test_values_as_people_type_them(text, values):
    assert [override.value for override in parse(text)] == values


def test_help_describes_each_option_with_its_value(cli):
    assert "python -m rlexp env=fsracing agent=sac +aug=mirror" in cli("--help").out
    listed = cli("env=fsracing agent=ppo agent.epochs=9 --help").out
    assert "agent.epochs=9" in listed and "env.sensor.range_m=15.0" in listed


def test_planning_loads_no_heavy_library(spawn):
    output = spawn("-m agent=sac,ppo dry_run=true", PYTHONPROFILEIMPORTTIME="1").communicate()[0]
    imported = {line.rpartition("|")[2].strip() for line in output.splitlines()}
    assert "hydra" in imported
    assert imported.isdisjoint({"torch", "numba", "pandas", "matplotlib", "pygame"})


def test_a_renamed_agent_and_task_keep_their_tuning_and_reward(cli):
    built_in, renamed = composed(cli, ""), composed(cli, "agent.name=wide env.name=mine")
    assert renamed["agent"] == built_in["agent"] | {"name": "wide"}
    assert (renamed["reward"], renamed["train"]) == (built_in["reward"], built_in["train"])


def test_an_augmentation_named_by_key_has_its_usual_level(cli):
    by_key, by_group = composed(cli, "aug.dropout.probability=0.5"), composed(cli, "+aug=dropout")
    assert by_key["aug"] == by_group["aug"] and by_key["aug"]["dropout"]["level"] > 0


def test_a_typed_group_wins_over_an_experiments_values(cli, workdir):
    write(workdir / "mine/experiment/study.yaml", "env: {obs: {kind: grid}}")
    config = composed(cli, "--config-dir mine +experiment=study env/obs=nearest root=2024.10")
    assert (config["env"]["obs"]["kind"], config["root"]) == ("nearest", "2024.10")


def test_a_default_in_a_users_class_wins_over_our_tuning_but_not_over_theirs(cli, workdir):
    code = "from rlexp.agents.sac import Sac\nclass Slow(Sac):\n    tau: float = 0.125\n"
    write(workdir / "mine/slow_sac.py", code)
    write(workdir / "mine/agent/slow.yaml", "_target_: slow_sac.Slow\nname: slow\n")
    line, tuned = "env=pendulum agent=slow --config-dir mine", composed(cli, "env=pendulum")
    agent = composed(cli, line)["agent"]
    assert (agent["tau"], agent["lr"]) == (0.125, tuned["agent"]["lr"])
    write(workdir / "mine/tuned/pendulum_slow.yaml", "agent: {tau: 0.5}")
    assert composed(cli, line)["agent"]["tau"] == 0.5


def test_a_users_task_brings_its_own_command(cli, workdir):
    write(workdir / "mine/env/chatty.yaml", "_target_: chatty.Chatty\nname: chatty")
    write(
        workdir / "mine/chatty.py",
        "from corridor import Corridor\nfrom rlexp.core.commands import Command\n"
        "class Chatty(Corridor):\n    commands = {'hello': Command('chatty', 'say hello')}\n"
        "def run(arguments):\n    print('Hello', *arguments.words)\n",
    )
    assert cli("hello you --config-dir mine").out == "Hello you\n"
    assert "say hello" in cli("--help --config-dir mine").out


def test_a_users_kinematic_car_refuses_the_options_that_it_would_ignore(cli):
    assert "no rolling_n" in cli("env/car=electric env.car.rolling_n=5 --cfg job").err


def test_a_file_outside_the_config_folders_is_pointed_to(cli, workdir):
    (workdir / "mine/env/car").mkdir(parents=True)
    (workdir / "mine/env/car/ours.yaml").write_text("mass_kg: 230")
    assert "mine/env/car/ours.yaml, add --config-dir mine" in cli("env/car=ours").err


@pytest.mark.parametrize(
    ("module", "body", "message"),
    [
        ("untyped", "delta = 1", "(untyped.py, line 2) gives delta no type"),
        ("retyped", "lr = 1", "(retyped.py, line 2) gives lr no type"),
        ("assigned", "def model_post_init(self, _): self.delta = 1", "Mine sets self.delta"),
    ],
)
def test_an_option_that_is_declared_as_in_plain_python(cli, workdir, module, body, message):
    (workdir / f"{module}.py").write_text(
        f"from rlexp.agents.q import Q\nclass Mine(Q):\n    {body}"
    )
    result = cli(f"env=maze agent=q agent._target_={module}.Mine")
    assert result.code == 2 and message in result.err and result.err.count("\n") == 1
