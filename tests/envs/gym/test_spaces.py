"""Whatever the spaces, every action is the task's own, and every route to it agrees."""

from contextlib import closing

import gymnasium
import numpy as np
import onnxruntime
import pytest
import quirks
from gymnasium import spaces
from gymnasium.vector.utils import batch_space, concatenate, create_empty_array, iterate
from hypothesis import given, settings
from hypothesis import strategies as st

import rlexp
from rlexp.core.actions import ActionAdapter, leaves, random_actions
from rlexp.core.task import Setup
from rlexp.experiment.config import build_config
from rlexp.experiment.loaded_agent import LoadedAgent

QUIRKS = "env=gym env.id=quirks:"
QUICK = "train.validations=1 env.validation_episodes=2 episodes=3"
PPO = "ppo agent.log_std_start=-1"  # a wider one takes longer to narrow
STOCK_PPO = "sb3 agent.algorithm=stable_baselines3.PPO agent.num_envs=8 agent.kwargs.n_steps=32"
STOCK_PPO += " agent.kwargs.n_epochs=2"
SHAPES = st.sampled_from([(), (1,), (3,), (2, 2)])


@st.composite
def boxes(draw):
    dtype = np.dtype(draw(st.sampled_from(["f2", "f4", "f8", "i1", "u1", "i8"])))
    lows = {"f": [-0.1, 0.3, 16], "i": [-3, 0, 100], "u": [0, 200]}[dtype.kind]
    low = draw(st.sampled_from(lows + [10**9] * (dtype.itemsize == 8)))
    width = draw(st.sampled_from([0, 1, 14] + [0.1] * (dtype.kind == "f")))
    return spaces.Box(dtype.type(low), dtype.type(low + width), draw(SHAPES), dtype)


@st.composite
def multi_discretes(draw):
    counts = np.array(draw(st.sampled_from([[2, 3], [[2, 1], [4, 3]], [70, 70]])))
    return spaces.MultiDiscrete(counts, start=np.full_like(counts, draw(st.integers(-2, 2))))


LEAVES = st.one_of(
    boxes(),
    st.builds(spaces.Discrete, st.integers(1, 5), start=st.integers(-3, 3)),
    multi_discretes(),
    st.builds(spaces.MultiBinary, st.sampled_from([1, 3, (2, 2), 13])),
)
SPACES = st.recursive(
    LEAVES,
    lambda parts: (
        st.lists(parts, min_size=1, max_size=2).map(spaces.Tuple)
        | st.dictionaries(st.sampled_from("ba"), parts, min_size=1).map(spaces.Dict)
    ),
    max_leaves=3,
)


def numbers(value):
    return np.concatenate([np.ravel(part).astype(float) for _, part in leaves(value, "")])


@given(SPACES)
@settings(max_examples=150)
def test_every_plain_action_is_one_of_the_tasks_own(space):
    adapter = ActionAdapter(space)
    actions = random_actions(adapter.plain, 6, np.random.default_rng(0))
    if isinstance(adapter.plain, spaces.Box):
        actions[:2] = adapter.plain.low, adapter.plain.high
    singles = adapter.each_native(actions)
    assert all(map(space.contains, singles))
    batched = iterate(batch_space(space, 6), adapter.native(actions))
    np.testing.assert_equal([*map(numbers, singles)], [*map(numbers, batched)])


@pytest.mark.parametrize(
    "space",
    [
        spaces.MultiDiscrete([2, 3], start=[1, -1]),
        spaces.Dict(a=spaces.MultiBinary(2), b=spaces.Tuple([spaces.Discrete(3, start=-1)])),
    ],
)
def test_each_combination_is_offered_once_and_masked_by_its_dimensions(space):
    adapter = ActionAdapter(space)
    offered = np.array([*map(numbers, adapter.each_native(np.arange(adapter.plain.n)))])
    assert len(np.unique(offered, axis=0)) == len(offered) == adapter.choices.prod()
    mask = np.ones(adapter.choices.sum())
    mask[-1] = 0  # the last dimension's highest choice
    assert np.array_equal(adapter.joint_mask(mask), offered[:, -1] < 1)


@given(SPACES, SPACES, st.sampled_from(["ppo", "off-policy"]), st.booleans())
@settings(max_examples=20)
def test_training_loading_and_export_agree(tmp_path_factory, observations, actions, kind, in_torch):
    quirks.Shaped.spaces = observations, actions
    is_discrete = isinstance(ActionAdapter(actions).plain, spaces.Discrete)
    name = kind if kind == "ppo" else "dqn" if is_discrete else "sac"
    agent = {"_target_": f"rlexp.agents.{name}.{name.title()}", "name": name, "hidden": [8]}
    agent |= {"batch_size": 4, "num_envs": 2, "traced": False, "normalise_observations": True}
    agent |= {"rollout_steps": 8, "epochs": 1} if kind == "ppo" else {"learning_starts": 4}
    task = {"_target_": "rlexp.envs.gym.task.Gym", "name": "gym", "id": "quirks:Shaped-v0"}
    config = build_config({"env": task, "agent": agent})
    with closing(config.env.make_env(Setup(2, {"native": 1}))) as env:
        env.reset(seed=0)
        learner = config.agent.learner(env, 0, 16, "cpu")
        while env.steps < 16:
            learner.advance()  # the task asserts that each action is its own
    weights, interface = learner.weights(), env.interface
    weights = {k: v for k, v in weights.items() if not (in_torch and k == "network")}
    path = tmp_path_factory.mktemp("export") / "policy.onnx"
    config.agent.export("onnx", path, weights, interface, "{}")

    loaded = LoadedAgent(config.agent.policy(weights, interface), config.env)
    observations.seed(0)
    seen = [observations.sample() for _ in range(5)]
    rows = np.array([spaces.flatten(observations, each) for each in seen], np.float32)
    outputs = onnxruntime.InferenceSession(path).run(None, {"obs": rows})
    batch = loaded(concatenate(observations, seen, create_empty_array(observations, 5)))
    for k, (obs, of_batch) in enumerate(
        zip(seen, iterate(batch_space(actions, 5), batch), strict=True)
    ):
        parts = [output[k, ...] for output in outputs]
        assert actions.contains(loaded(obs))
        assert all(
            leaf.contains(x) for (_, leaf), x in zip(leaves(actions, ""), parts, strict=True)
        )
        for other in (of_batch, tuple(parts)):
            np.testing.assert_allclose(numbers(other), numbers(loaded(obs)), rtol=0, atol=0.02)


def test_the_loaded_agent_and_the_export_count_from_the_spaces_start(cli):
    run = cli(f"{QUIRKS}Bandit-v0 env.kwargs.aim=-1 agent=ppo train.steps=1024 {QUICK}").folder
    assert rlexp.load_agent(run)(np.zeros(1)) == -1 and cli("export out=a.onnx", run).code == 0
    exported = onnxruntime.InferenceSession("a.onnx").run(None, {"obs": np.zeros((1, 1), "f4")})
    assert exported[0].tolist() == [-1]
    assert "cannot hold the actions Discrete(3, start=-1)" in cli("export out=a.zip", run).err


@pytest.mark.parametrize(
    ("agent", "low", "high", "dtype"),
    [(PPO, 16, 30, "f4"), (PPO, 1e9, 1e9 + 1, "f8"), (STOCK_PPO, -2000, -1000, "i8")],
)
def test_a_gaussian_policy_finds_its_aim_within_any_bounds(cli, agent, low, high, dtype):
    options = {"low": low, "high": high, "aim": low + 0.7 * (high - low), "dtype": dtype}
    kwargs = " ".join(f"env.kwargs.{key}={value}" for key, value in options.items())
    result = cli(f"{QUIRKS}Bandit-v0 {kwargs} agent={agent} train.steps=3072 {QUICK}")
    assert result.summary["suites"]["test"]["return"] > -0.1


def test_the_loaded_agent_stacks_the_frames_that_the_task_gives(cli):
    line = "env=gym env.id=FrozenLake-v1 env.frame_stack=2 agent=q train.steps=3000"
    result = cli(f"{line} {QUICK}")
    agent, env, eye = rlexp.load_agent(result.folder), gymnasium.make("FrozenLake-v1"), np.eye(16)
    for seed in range(5):
        agent.reset()
        obs = before = env.reset(seed=seed)[0]
        for _ in range(9):
            action = agent(obs)
            assert action == agent(np.r_[eye[obs], eye[before]])
            before, obs = obs, env.step(action)[0]


@pytest.mark.parametrize(
    ("agent", "mask_in"),
    [("q", "method"), ("dqn", "info"), ("ppo", "obs"), ("maskable_ppo", "method")],
)
def test_masks_hold_in_training_evaluation_loading_and_export(cli, agent, mask_in):
    steps = {"dqn": "600", "maskable_ppo": "1024 agent.num_envs=4 agent.kwargs.n_steps=32"}
    line = f"{QUIRKS}Parcels-v0 env.kwargs.mask_in={mask_in} agent={agent}"
    result = cli(f"{line} train.steps={steps.get(agent, 2048)} {QUICK}")
    assert result.summary["suites"]["test"]["return"] == 8
    assert cli("eval epsilon=1", result.folder).summary["suites"]["test"]["length"] == 3

    loaded, waiting = rlexp.load_agent(result.folder), np.ones(3, np.int8)
    is_exported = agent in ("dqn", "ppo") and cli("export out=a.onnx", result.folder).code == 0
    assert is_exported == (agent in ("dqn", "ppo"))
    for action, mask in enumerate(np.eye(3, dtype=np.float32), 1):
        obs = {"waiting": waiting, "action_mask": mask}
        assert (loaded(obs) if mask_in == "obs" else loaded(waiting, action_mask=mask)) == action
        if is_exported:
            inputs = {"obs": np.ones((1, 3), np.float32), "action_mask": mask[None]}
            assert onnxruntime.InferenceSession("a.onnx").run(None, inputs)[0] == action
    with pytest.raises(ValueError, match="learnt with action masks"):
        loaded({"waiting": waiting} if mask_in == "obs" else waiting)


def test_an_agent_that_cannot_honour_masks_is_refused(cli, no_training):
    result = cli(f"{QUIRKS}Parcels-v0 env.kwargs.mask_in=info agent=a2c")
    assert result.code == 2 and "cannot honour" in result.err
