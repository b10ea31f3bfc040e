"""Tasks as people write them, on which a wrong result would go unnoticed."""

from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
import quirks
from gymnasium import spaces

from rlexp.config.probes import Probes
from rlexp.core.actions import ActionAdapter
from rlexp.core.errors import InputError
from rlexp.core.task import Setup
from rlexp.envs.gym import contract
from rlexp.envs.gym.seeding import GlobalGenerators, Seeded
from rlexp.envs.gym.spaces import SpaceAdapter
from rlexp.experiment.continuation import Start
from rlexp.experiment.loaded_agent import LoadedAgent
from rlexp.experiment.saved_agent import SavedAgent

SHIFT = "env=gym env.id=habits:Shift-v0"
TWO, THREE = spaces.Discrete(2), spaces.Discrete(3)
ARM = spaces.Dict({"move": TWO, "grab": TWO})


@pytest.mark.parametrize(
    ("space", "mask", "allowed"),
    [
        (ARM, {"move": [1, 0], "grab": [0, 1]}, {"move": 0, "grab": 1}),
        (spaces.Tuple([THREE, ARM]), ([0, 0, 1], {"move": [0, 1], "grab": [1, 0]}),
         (2, {"move": 1, "grab": 0})),
        (spaces.MultiDiscrete([2, 3]), [[True, False], [False, False, True]], [0, 2]),
    ],
)  # fmt: skip
def test_a_mask_in_parts_allows_the_action_that_it_names(space, mask, allowed):
    adapter = ActionAdapter(space)
    np.testing.assert_equal(adapter.each_native(adapter.joint_mask(mask).nonzero()[0]), [allowed])


@pytest.mark.parametrize(
    ("mask", "message"),
    [([0, 0, -np.inf], "holds -inf"), ([0, 1, 2], "holds 2"), ({"a": [1, 1, 1]}, "the keys")],
)
def test_logits_and_indices_are_not_taken_for_a_mask(mask, message):
    with pytest.raises(InputError, match=message):
        ActionAdapter(THREE).joint_mask(mask)


def test_a_mask_that_reset_leaves_out_is_not_ignored(configure):
    line = f"{SHIFT} env.kwargs.info={{action_mask:[1,0]}}"
    with pytest.raises(InputError, match="none after `reset`"):
        configure(line)
    assert not configure(f"{line} env.action_masks=false").env.action_masks


def test_episodes_are_cut_by_the_tasks_own_steps_under_a_wrapper_that_skips(configure):
    skip = "env.wrappers=[{_target_:gymnasium.wrappers.MaxAndSkipObservation,skip:4}]"
    line = f"{SHIFT} env.kwargs.hours=100 {skip} env.give_up_steps=40"
    task = configure(line).env
    with closing(task.make_env(Setup(1, {"native": 1}))) as env:
        env.reset(seed=0)
        ends = [env.play(np.zeros(1))[1].size for _ in range(10)]
        assert ends == [0] * 9 + [1] and env.episode_metrics()["cut"].tolist() == [1]
    assert [each["env"] for each in task.probe() if "env" in each][-1] == {"give_up_steps": 1000}


@pytest.mark.parametrize("make", [np.random.RandomState, np.random.default_rng])
def test_a_generator_that_the_task_made_itself_is_kept_and_seeded(make):
    def first_draw(seed):
        task = quirks.Season(days=1)
        task.np_random = lent = make()
        Seeded(task, GlobalGenerators()).reset(seed=seed)
        assert task.np_random is lent
        return lent.random()

    assert first_draw(1) == first_draw(1) != first_draw(2)


@pytest.mark.parametrize(
    ("space", "inside", "outside"),
    [
        (spaces.MultiDiscrete([3, 2], start=[1, 0]), np.array([3, 1]), np.array([4, 0])),
        (spaces.Dict(a=spaces.Tuple([TWO, THREE])), {"a": (1, 2)}, {"a": (-1, 0)}),
    ],
)
def test_a_choice_that_leaves_its_space_during_training_is_named(space, inside, outside):
    adapter = SpaceAdapter("Stock-v0", space, TWO)
    assert np.array_equal(adapter.frame(None, inside, {}, False), spaces.flatten(space, inside))
    with pytest.raises(InputError, match="outside its space"):
        adapter.frame(None, outside, {}, False)


def test_fractions_that_an_integer_space_would_cut_off_are_refused():
    level, picture = spaces.Box(0, 9, (1,), int), spaces.Box(0, 255, (9, 9), np.uint8)
    for space, obs in ((spaces.Dict(a=level), {"a": [0.8]}), (picture, np.full((9, 9), 0.8))):
        with pytest.raises(InputError, match=r"is 0\.8, but its range is whole numbers"):
            contract.check_observation(SpaceAdapter("Tank-v0", space, TWO), obs)
    alone = SpaceAdapter("Tank-v0", level, TWO)
    contract.check_observation(alone, [0.8])
    assert alone.flatten([0.8]) == 0.8


def test_a_batch_of_states_is_not_taken_for_a_one_hot_row():
    interface = SpaceAdapter("Lake-v0", THREE, THREE).interface
    task = SimpleNamespace(frame_interface=lambda: interface, frame_stack=1)
    of_batches, of_rows = (LoadedAgent(lambda rows: rows.argmax(1), task) for _ in range(2))
    assert [of_batches(np.array(x)).tolist() for x in ([0, 0, 0], [0, 0, 1])] == [
        [0, 0, 0],
        [0, 0, 1],
    ]
    assert of_rows(np.array([0, 0, 1])) == 2


def test_a_probe_that_was_cut_short_says_so(configure, monkeypatch, capsys):
    task = configure(SHIFT).env
    Probes().findings(task)
    assert not capsys.readouterr().err
    monkeypatch.setattr("rlexp.config.probes.collect_in_subprocess", lambda *_: [{}])
    Probes().findings(task)
    assert "runs unchecked" in capsys.readouterr().err


def test_going_on_after_the_tasks_data_has_changed_is_a_transfer(cli, workdir):
    (workdir / "wage.txt").write_text("1")
    run = cli(
        f"{SHIFT} env.kwargs.wage_file=wage agent=q train.steps=16 train.validations=1 episodes=1"
    )
    config = SavedAgent.open(run.folder).config.model_copy(update={"init_from": str(run.folder)})
    assert Start.of(config).curves()[-1]["validation/score"] == 1
    (workdir / "wage.txt").write_text("5")
    assert not Start.of(config).is_same_task and not Start.of(config).curves()
