import sys
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
import quirks

import rlexp
from rlexp.core.task import Setup
from rlexp.envs.gym import pace

QUIRKS = "env=gym env.id=quirks:"
QUICK = "train.validations=2 env.validation_episodes=2 episodes=3"


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("no seed", "Faulty.reset does not take `seed`"),
        ("no info", "return `observation, info`"),
        ("four", "Faulty.step returns 4 values"),
        ("unpaid", "None as `reward`"),
        ("beyond", "entry 1 of observation is 7, but its range is 0 to 1"),
        ("below", "observation is -1, but its range is whole numbers from 0 to 2"),
        ("shape", "has the shape (3,), not (2,)"),
        ("built", "in `reset` and `step` only"),
        ("leftover", "restore all the state"),
        ("endless", "needs bounded actions"),
    ],
)
def test_a_fault_gets_one_message_before_training(cli, no_training, workdir, fault, message):
    result = cli(f"{QUIRKS}Faulty-v0 agent=ppo", f"env.kwargs.fault='{fault}'")
    assert result.code == 2 and message in result.err and len(result.err.splitlines()) == 1
    assert not (workdir / "runs").exists()


def test_a_slight_overshoot_passes_and_the_checks_can_be_switched_off(configure):
    assert configure(f"{QUIRKS}Faulty-v0 env.kwargs.fault=none")
    assert configure(f"{QUIRKS}Faulty-v0 env.kwargs.fault=beyond env.checks=false")


@pytest.mark.parametrize("name", ["Hopper-v5", "LunarLander-v3", "BipedalWalker-v3", "Taxi-v4"])
def test_gymnasiums_own_tasks_pass(configure, name):
    task = configure(f"env=gym env.id={name} agent=ppo").env
    assert task.action_masks == name.startswith("Taxi")


@pytest.mark.parametrize(
    "source", ["numpy", "python", "torch", "own", "legacy", "unseeded", "space"]
)
def test_the_seed_decides_an_episode_whatever_runs_beside_it(configure, source):
    import torch  # noqa: F401  # as a module that draws from it would

    task = configure(f"{QUIRKS}Dice-v0 env.kwargs.source={source} env.max_steps=250").env

    def rewards(keys):
        with closing(task.make_env(Setup(len(keys), {"native": 1}))) as env:
            env.reset(options={"keys": np.array(keys, np.uint64) << 32})
            return np.array([env.step(np.zeros(len(keys)))[1] for _ in range(250)]).T

    outside = np.random.get_state()[1].copy()
    alone, (other, beside) = rewards([7])[0], rewards([8, 7])
    assert np.array_equal(alone, beside) and len({*alone, *other}) > 490
    assert np.array_equal(outside, np.random.get_state()[1])


def test_a_generator_that_no_seed_reaches_is_refused(cli, no_training):
    result = cli(f"{QUIRKS}Dice-v0 env.kwargs.source=fresh agent=q")
    assert result.code == 2 and "two different episodes for the same seed" in result.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("agent.num_envs=1", "share state"),
        ("env.copies=1 agent.num_envs=2", "Leave that key out"),
        ("-m env.copies=1 seed=0,1 jobs=2", "one job run at a time"),
    ],
)
def test_copies_that_would_share_a_bench_are_refused(cli, no_training, options, message):
    result = cli(f"{options} {QUIRKS}Bench-v0 agent=q")
    assert result.code == 2 and message in result.err and "env.copies=1" in result.err


@pytest.mark.skipif(sys.platform != "linux", reason="it binds an abstract socket")
def test_a_task_on_a_port_takes_turns_and_no_episode_is_interrupted(cli, workdir, monkeypatch):
    line = f"{QUIRKS}Bench-v0 env.kwargs.port_file={workdir} agent=q train.steps=1001 {QUICK}"
    refused = cli(line)
    assert refused.code == 2 and "cannot be made twice" in refused.err

    def start_counting(*_):
        quirks.Bench.carriage = quirks.Bench.resets_midway = 0

    monkeypatch.setattr("rlexp.experiment.provenance.RunLog.begin", start_counting)
    result = cli(f"{line} env.copies=1")
    assert result.table("episodes.csv")[["return", "length"]].to_numpy().tolist() == [[4, 4]] * 3
    curves = result.table("progress.csv")
    assert curves["validation/score"].count() == 2 and curves["steps"].is_unique
    assert quirks.Bench.resets_midway == 1  # the episode in which the budget ran out


def test_a_long_episode_is_played_to_its_end_and_a_cut_one_is_named(cli, monkeypatch):
    monkeypatch.setattr("rlexp.envs.gym.probe._SEARCH_S", np.inf)  # a busy machine needs longer
    line = f"{QUIRKS}Season-v0 agent=random env.kwargs.days=10100 episodes=1"
    whole = cli(f"{line} env.validation_episodes=1")
    assert whole.summary["suites"]["test"]["return"] == 1 and "Cut" not in whole.out
    cut = cli(f"{line} env.validation_episodes=1 env.give_up_steps=50 env.checks=false")
    assert cut.table("episodes.csv")["cut"].tolist() == [1] and "env.max_steps=" in cut.out
    assert "Cut at 50 steps" in cli("report runs figures=false").out


def test_a_slow_task_gets_a_budget_that_stays_the_same(monkeypatch, tmp_path):
    monkeypatch.setattr(pace, "cache_dir", lambda: tmp_path)
    first, again, quick = (pace.limits("A", pace.Pace(s, 1000 * s)) for s in (0.011, 0.013, 1e-5))
    assert first == again and first["train"] == {"steps": 20_000, "validations": 2}
    assert quick["train"] == {"steps": 20_000_000} and "episodes" not in quick


def test_the_probe_only_lowers_defaults(configure, monkeypatch):
    monkeypatch.setattr(pace, "_as_first_measured", lambda *_: pace.Pace(0.05, 0.5))
    line = f"{QUIRKS}Bandit-v0 env.kwargs.aim=0.25 agent=dqn"
    assert (configure(line).train.steps, configure(line).agent.num_envs) == (2000, 4)
    assert configure(f"{line} train.steps=9000").train.steps == 9000


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Pump-v0 reward.powr=1", "Did you mean power?"),
        ("Pump-v0 env.info.lvl=last", "no step of env.id=quirks:Pump-v0 had lvl"),
        ("Pump-v0 env.info.length=last", "column length of its own"),
        ("Pump-v0 env.info.power=median", "'sum', 'last', 'mean' or 'max'"),
        ("Faulty-v0 env.kwargs.fault=none reward.note=1", "need a single number"),
    ],
)
def test_a_bad_key_of_info_is_refused(cli, no_training, monkeypatch, line, message):
    monkeypatch.setattr("rlexp.envs.gym.probe._MAX_SEARCH_STEPS", 50)
    result = cli(f"{QUIRKS}{line} agent=q")
    assert result.code == 2 and message in result.err


def test_numbers_from_info_become_columns_curves_and_reward_terms(cli, workdir):
    info = "env.info.power=sum env.info.clock=max env.info.tick=mean env.info.level=last"
    line = f"{QUIRKS}Pump-v0 agent=q train.steps=3000 {QUICK} {info}"
    runs = [cli(f"{line} {weight}") for weight in ("", "reward.power=-0.25", "reward.power=-1")]
    columns = ["return", "own_return", "power", "clock", "tick", "level"]
    found = [run.table("episodes.csv")[columns].iloc[0].tolist() for run in runs]
    assert found == [[3, 3, 6, 1, 2, 7], [1.5, 3, 6, 1, 2, 7], [0, 0, 0, 1, 2, 7]]
    curves = runs[1].table("progress.csv").dropna(subset="train/power")
    np.testing.assert_allclose(curves["reward/power"], -0.25 * curves["train/power"])
    np.testing.assert_allclose(curves["reward/native"], curves["train/own_return"])

    assert cli("report runs").code == 0
    report = workdir / "runs" / "report"
    assert pd.read_csv(report / "ranking.csv")["rank"].tolist() == [1, 1, 3]  # by the own return
    assert (
        next(report.rglob("curves_terms.*"))
        and "reward/power" in (report / "curves.csv").read_text()
    )
    again = cli("eval", runs[0].folder, "reward.level=1")
    assert again.summary["suites"]["test"]["return"] == 10
    assert rlexp.load_agent(runs[2].folder)(0) == 0
