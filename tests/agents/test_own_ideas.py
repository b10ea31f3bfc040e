"""A user's own loss, network and algorithm, from their own folder."""

import ast
import inspect
import re
import sys
from pathlib import Path

import ideas
import numpy as np
import pandas as pd
import pytest
import torch

import rlexp
from rlexp.core.archive import load_tree
from rlexp.core.errors import InputError

SHORT = "env=pendulum agent.learning_starts=100 train.steps=400 train.validations=1 episodes=2"
FLAWED = "env=cartpole agent=dqn agent._target_=mistakes.Flawed agent.fault="


def test_the_manual_shows_the_code_that_these_tests_run():
    page = (Path(__file__).parents[2] / "docs/extending.md").read_text("utf-8")
    blocks = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    shown = [node for block in blocks for node in ast.parse(block).body if hasattr(node, "bases")]
    assert {"Gentle", "Residual", "Ddpg"} <= {node.name for node in shown}
    for node in shown:
        tested = ast.parse(inspect.getsource(getattr(ideas, node.name))).body[0]
        assert ast.dump(node) == ast.dump(tested)
    assert len(blocks[0].splitlines()) <= 15


def test_a_changed_loss_has_its_own_option_and_curve(cli):
    efforts = [
        cli(f"{SHORT} agent=gentle agent.effort_weight={weight}").table("progress.csv")
        for weight in (0, 10)
    ]
    assert efforts[1]["agent/effort"].iloc[-1] < 0.2 * efforts[0]["agent/effort"].iloc[-1]


@pytest.mark.parametrize("traced", ["true", "false"])
def test_what_is_logged_outside_a_loss_becomes_a_curve(learner_for, traced):
    line = "env=cartpole agent=dqn agent._target_=mistakes.Talkative agent.learning_starts=0"
    learner = learner_for(f"{line} agent.traced={traced}", 4)
    first_input = learner.rows[:, 0].mean()
    learner.advance()
    assert learner.statistics()["updates_before"] == 3  # the first step has no data yet
    assert learner.statistics()["first_input"] == pytest.approx(first_input, abs=1e-6)


def test_a_sweep_sets_a_variant_beside_built_in_and_stock_agents(cli, workdir):
    line = "-m env=lopsided agent=sac,td3,tqc,gentle train.steps=16 train.validations=1 episodes=1"
    result = cli(f"{line} jobs=1")
    assert result.code == 0, result.err
    (path,) = workdir.glob("runs/*/report/summary.csv")
    rows = pd.read_csv(path).query("metric == 'return'")
    assert rows["task"].nunique() == 1
    assert sorted(rows["group"]) == ["gentle", "sac", "td3", "tqc"]


ENCODER = """
from torch import nn
class Mine(nn.Module):
    def forward(self, obs):
        return obs * {}
"""
ALGORITHM = """
from stable_baselines3 import TD3
class Mine(TD3):
    factor = {}
"""


@pytest.mark.parametrize(
    ("options", "code"),
    [("agent=sac agent.encoder", ENCODER), ("agent=td3 agent.algorithm", ALGORITHM)],
    ids=["encoder", "stock algorithm"],
)
def test_an_edit_to_a_users_module_trains_afresh(cli, workdir, options, code):
    line = "env=constant env.kwargs.continuous=true train.steps=16 train.validations=1 episodes=1"

    def train(factor):
        (workdir / "edited.py").write_text(code.format(factor), "utf-8")
        result = cli(f"{line} {options}=edited.Mine")
        sys.modules.pop("edited", None)  # as in a new process
        return result

    first, same, edited = train(1), train(1), train(1.5)
    assert same.folder == first.folder and "This run is finished" in same.out
    assert edited.folder != first.folder and "This run is finished" not in edited.out


def test_a_term_of_weight_zero_leaves_sac_as_it_is(learner_for):
    line = "env=pendulum agent.learning_starts=20 agent.traced=false"
    sac, gentle = (
        learner_for(f"{line} agent={a}", 15) for a in ("sac", "gentle agent.effort_weight=0")
    )
    np.testing.assert_equal(sac.weights(), gentle.weights())


@pytest.mark.parametrize(
    "options", ["agent=dropout_sac", "agent=sac agent.layer_norm=true", "agent=gentle"]
)
def test_an_addition_changes_the_run(learner_for, options):
    line = "env=pendulum agent.learning_starts=20"
    plain, changed = (learner_for(f"{line} {o}", 10).weights() for o in ("agent=sac", options))
    assert not np.allclose(plain["network"]["weights"][-1], changed["network"]["weights"][-1])


@pytest.mark.parametrize(
    ("options", "has_stock_form"),
    [
        ("agent=gentle", True),
        ("agent=dropout_sac", False),
        ("agent=ddpg", False),
        ("agent=sac agent.encoder={_target_:ideas.Residual,features_dim:8}", False),
    ],
)
def test_it_is_scored_exported_and_trained_on_like_a_built_in(cli, options, has_stock_form):
    first = cli(f"{SHORT} {options}")
    assert cli("eval", first.folder).summary["suites"] == first.summary["suites"]
    assert cli("export out=policy.onnx", first.folder).code == 0
    stock = cli("export out=policy.zip", first.folder)
    assert stock.code == 0 if has_stock_form else "format=onnx" in stock.err
    assert cli(f"{SHORT} {options} init_from={first.folder}").code == 0


def test_a_variant_goes_on_from_a_run_of_the_agent_that_it_changes(cli):
    assert cli(f"{SHORT} agent=gentle init_from={cli(f'{SHORT} agent=sac').folder}").code == 0


def test_an_own_encoder_is_trained_and_acts(cli):
    run = cli(f"{SHORT} agent=sac agent.encoder=ideas.Residual").folder
    saved = load_tree(run / "checkpoints/best.npz")["weights"]["parameters"]
    name = "critics.encoder.module.block.1.weight"
    assert not np.array_equal(saved[name], saved[f"targets.{name}"])

    def layer(name, x):
        return x @ saved[f"actor.{name}.weight"].T + saved[f"actor.{name}.bias"]

    obs = np.random.default_rng(0).normal(size=(5, 3)).astype(np.float32)
    x = layer("encoder.module.embed", obs)
    x = x + layer("encoder.module.block.1", x.clip(0))
    x = layer("mean", layer("layers.2", layer("layers.0", x).clip(0)).clip(0))
    np.testing.assert_allclose(rlexp.load_agent(run)(obs), 2 * np.tanh(x), atol=1e-5)


def test_a_layer_put_into_the_actor_acts_too(learner_for):
    learner = learner_for("env=pendulum agent=sac agent.traced=false")
    assert "network" in learner.weights()
    learner.model.actor.layers.register_forward_hook(lambda *_: None)
    assert "network" not in learner.weights()
    learner = learner_for("env=cartpole agent=dqn agent.traced=false")
    learner.model.q.layers[1] = torch.nn.GELU()
    assert "network" not in learner.weights()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (f"{FLAWED}detached", "reaches no parameter"),
        (f"{FLAWED}frozen", "reaches no parameter"),
        (f"{FLAWED}constant_term", "adds a term that reaches no parameter"),
        ("env=pendulum agent=sac agent._target_=mistakes.Misplaced", "of the group critics, so"),
        (f"{FLAWED}vector", "returns shape (128,)"),
        (f"{FLAWED}stray", "no part of the model"),
        (f"{FLAWED}idle_parameter", "never train its parameter extra.weight"),
        (f"{FLAWED}idle_layer", "ignore its layer q.dropout"),
        (f"{FLAWED}no_model", "returns NoneType"),
        (f"{FLAWED}typo", "mistakes.py, line"),
        (f"{FLAWED}branch agent.traced=true", "agent.traced=false"),
        (f"{FLAWED}counter agent.traced=true", "differs from autograd"),
        ("env=cartpole agent=dqn agent._target_=mistakes.Misspelt", "Did you mean td_target?"),
        ("env=cartpole agent=dqn agent._target_=mistakes.Unread", "agent.bonus would be ignored"),
        ("env=cartpole agent=ppo agent.encoder=mistakes.Unflattened", "into (3, 2, 4)"),
        (
            "env=cartpole agent=ppo agent.encoder={_target_:ideas.Residual,size:3}",
            "cannot be built",
        ),
        ("env=cartpole agent=ppo agent.encoder=ideas.Gentle", "must be a subclass"),
        ("env=cartpole agent=ppo agent.encoder=cnn", "auto, flat"),
        ("env=gym env.id=senses:Spot-v0 agent=ppo agent.encoder=ideas.Residual", "(3, 1, 12, 12)"),
        ("env=cartpole agent=dqn agent.memory=lstm", "needs agent=ppo"),
        (f"env=cartpole agent=ppo agent.hidden=[{','.join(['16384'] * 32)}]", "GB"),
        ("env=pong env.pixels=true env.frame_stack=64 agent=dqn agent.batch_size=1000000", "GB"),
    ],
)
def test_a_mistake_gets_one_message_before_training(cli, workdir, line, words):
    result = cli(line)
    assert result.code == 2 and words in result.err and len(result.err.splitlines()) == 1
    assert not (workdir / "runs").exists()


@pytest.mark.parametrize("fault", ["branch", "counter"])
def test_plain_autograd_takes_what_a_trace_cannot(learner_for, fault):
    assert learner_for(f"{FLAWED}{fault} agent.learning_starts=0", 6).optimiser.updates == 5


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="nn.LSTM uses no oneDNN")
def test_an_operation_that_cannot_be_replayed_needs_autograd(learner_for):
    line = "env=cartpole agent=dqn agent.encoder=mistakes.Recurrent agent.learning_starts=0"
    assert learner_for(line, 3).optimiser.updates == 2
    with pytest.raises(InputError, match="cannot be replayed"):
        learner_for(f"{line} agent.traced=true")


def test_a_trace_that_goes_stale_stops_the_run(learner_for):
    learner = learner_for(f"{FLAWED}schedule agent.traced=true agent.learning_starts=0")
    with pytest.raises(InputError, match="differs from autograd"):
        for _ in range(40):
            learner.advance()


def test_a_parameter_that_is_replaced_in_training_stops_the_run(learner_for):
    learner = learner_for("env=cartpole agent=dqn agent.traced=false")
    learner.model.q.layers[0] = torch.nn.Linear(4, 64)
    with pytest.raises(InputError, match="replaced after build_model"):
        learner.statistics()
