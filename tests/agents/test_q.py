"""Tabular Q-learning against values that are known without it."""

import json

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Discrete
from hypothesis import given
from hypothesis import strategies as st

import rlexp
from rlexp.agents.q import Q
from rlexp.agents.q_table import AXIS, NO_MASKS, epsilon_greedy, states_of
from rlexp.cli.main import execute
from rlexp.core.task import Feature, Interface


def learnt(env, steps, **options):
    env.reset(seed=0)
    learner = Q(name="q", **options).learner(env, 0, steps, "cpu")
    while env.steps < steps:
        learner.advance()
    return learner


def test_it_converges_to_the_values_of_dynamic_programming():
    model = gymnasium.make("FrozenLake-v1", is_slippery=False).unwrapped.P
    exact = np.zeros((16, 4))
    for _ in range(20):
        for state, action in np.ndindex(exact.shape):
            ((_, after, reward, ended),) = model[state][action]
            exact[state, action] = reward + 0.9 * exact[after].max() * (not ended)
    env = rlexp.make_vec("gym", 16, ["env.id=FrozenLake-v1", "env.kwargs.is_slippery=false"])
    learner = learnt(env, 30_000, lr=1, gamma=0.9, epsilon={"end": 1})
    np.testing.assert_allclose(learner.q, exact, atol=1e-6)
    assert learner.statistics()["states_visited"] == 16 - 4 - 1  # none acts in a hole or the goal


def test_a_time_limit_is_no_ending():
    env = rlexp.make_vec("maze", 8, ["env.size=[1,9]", "env.max_steps=5", "reward.step=1"])
    learner = learnt(env, 20_000, lr=0.5, gamma=0.9, epsilon={"end": 1})
    assert learner.q[0] == pytest.approx(10, abs=1e-3)


def test_a_time_limit_bootstraps_from_the_last_state_and_an_ending_from_none():
    corridor = ["env.size=[1,3]", "env.max_steps=1"]
    options = {"lr": 1, "gamma": 0.5, "initial_value": 40, "epsilon": {"end": 1}}
    assert learnt(rlexp.make_vec("maze", 8, corridor), 800, **options).q[0, 3] == -1 + 0.5 * 40
    assert learnt(rlexp.make_vec("maze", 8, corridor[:1]), 800, **options).q[1, 3] == 100


@pytest.mark.parametrize(
    ("epsilon", "shares"), [(0.0, [0.5, 0, 0.5, 0]), (0.4, [0.4, 0.1, 0.4, 0.1])]
)
def test_ties_and_exploration_are_even(epsilon, shares):
    actions = np.zeros(40_000, np.int64)
    q = np.array([[1, 0, 1, -1]], np.float32)
    epsilon_greedy(q, np.zeros_like(actions), NO_MASKS, epsilon, np.ones(1, np.uint64), actions)
    assert np.bincount(actions, minlength=4) / len(actions) == pytest.approx(shares, abs=0.01)


def test_epsilon_can_fall_by_episode():
    env = rlexp.make_vec("maze", 2, ["env.size=[1,9]", "env.max_steps=5"])
    learner = learnt(env, 100, epsilon={"schedule": "per_episode", "factor": 0.9})
    assert learner.statistics()["epsilon"] == pytest.approx(0.9**20)


@given(real=st.integers(-300, 300), whole=st.integers(-2, 2), hot=st.integers(0, 2))
def test_states_are_numbered_as_numpy_would(real, whole, hot):
    features = (
        Feature("real"),
        Feature("picture", 0, 1, 2),
        Feature("whole", -2, 2, kind="integer"),
        Feature("hot", 0, 1, 3, "one_hot"),
    )
    agent = Q(name="q", bins={"real": {"low": -1, "high": 1, "width": 0.25}})
    axes = np.array(agent.axes(Interface(features, Discrete(2))), AXIS)
    obs = np.array([[real / 100, 0.3, 0.7, whole, *np.eye(3)[hot]]], np.float32)
    place = np.digitize(real / 100, np.arange(-0.75, 1, 0.25)), whole + 2, hot
    assert states_of(obs, axes)[0] == np.ravel_multi_index(place, (8, 5, 3))


def test_a_saved_table_acts_alike_in_any_batch_and_starts_another_run(tmp_path):
    words = ["env=maze", "agent=q", "agent.num_envs=64", f"root={tmp_path}"]
    assert execute([*words, "train.steps=3e5", "name=first"]) == 0
    act, cells = rlexp.load_agent(tmp_path / "first"), np.argwhere(np.ones((8, 7)))
    assert act(cells).tolist() == [act(cell) for cell in cells]
    assert execute([*words, "train.steps=64", "name=on", f"init_from={tmp_path / 'first'}"]) == 0
    summary = json.loads(next((tmp_path / "on").rglob("summary.json")).read_text("utf-8"))
    assert summary["suites"]["test"]["length_ratio"] == 1
    assert execute([*words, "env.size=[5,5]", f"init_from={tmp_path / 'first'}"]) != 0
    assert execute(["eval", str(tmp_path / "first"), "env.size=[5,5]"]) == 0


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("env=pong agent.features=[ball_x] agent.bins.ball_x.count=1e12", "1.00e+12 states by 3"),
        ("env=minigrid env.state=grid agent.features=[ball_map,key_map]", "GB"),
        ("env=gym env.id=CartPole-v1", "agent.bins.obs_1="),
        ("env=pong agent.bins.bal_x.count=3", "Did you mean ball_x"),
        ("env=pong agent.bins.paddle.low=2", "less than high"),
        ("env=pendulum", "needs discrete actions"),
    ],
)
def test_bad_settings_are_refused_with_their_cause(words, cause, capsys):
    assert execute(["agent=q", "dry_run=true", *words.split()]) == 2
    assert cause in capsys.readouterr().out
