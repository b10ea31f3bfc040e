"""Runs that a release stored must open, whole, in every later one. Never remake these folders."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rlexp
from rlexp.core.task import Setup
from rlexp.experiment.saved_agent import SavedAgent

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("name", ["q", "dqn", "sac", "ppo"])
def test_a_stored_agent_scores_as_it_did_and_trains_on(cli, workdir, name):
    run = shutil.copytree(STORED / name, workdir / name)
    before, now = pd.read_csv(run / "episodes.csv"), cli("eval", run).table("episodes.csv")
    pd.testing.assert_frame_equal(now[before.columns], before, rtol=1e-3)
    env = json.loads((run / "summary.json").read_text())["choices"]["env"]
    line = f"env={env} agent={name} train.steps=100 episodes=1 init_from={run}"
    assert cli(line).code == 0


@pytest.mark.parametrize("name", ["dqn", "sac", "ppo"])
def test_todays_model_takes_stored_weights_and_acts_as_they_did(cli, workdir, name):
    saved = SavedAgent.open(STORED / name)
    env = saved.config.env.make_env(Setup(1, saved.config.reward))
    env.reset(seed=0)
    learner = saved.config.agent.learner(env, 0, 1000, "cpu")
    learner.load_weights(saved.weights)
    stored, rebuilt = (weights["network"] for weights in (saved.weights, learner.weights()))
    for key in ("weights", "biases"):
        for theirs, ours in zip(stored[key], rebuilt[key], strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-9)
    for suffix in ("onnx", "zip"):
        assert cli(f"export out=policy.{suffix}", STORED / name).code == 0


@pytest.mark.parametrize("name", ["sac", "lstm", "td3"])
def test_an_agent_of_format_2_scores_as_it_did_and_exports(cli, workdir, name):
    run = shutil.copytree(STORED / "format2" / name, workdir / name)
    before, now = pd.read_csv(run / "episodes.csv"), cli("eval", run).table("episodes.csv")
    pd.testing.assert_frame_equal(now[before.columns], before, rtol=1e-3)
    assert cli("export", run).code == 0


def test_a_stored_racing_agent_still_laps(cli):
    result = cli("eval suite=test episodes=2 out=now", STORED / "pacsim")
    assert result.summary["suites"]["test"]["success"] >= 0.9


def test_stored_runs_are_listed_and_reported(cli):
    results = rlexp.load_results(STORED)
    assert len(results.runs) == 8 and (results.runs["status"] == "finished").all()
    assert cli("report out=report figures=false", STORED).code == 0
