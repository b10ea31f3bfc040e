"""The compiled BlockedUnlockPickup against the `minigrid` package."""

import gymnasium
import minigrid  # noqa: F401
import numpy as np
import pytest

import rlexp
from rlexp.core.archive import load_tree
from rlexp.envs.gridworlds.minigrid import layouts, rules
from rlexp.envs.gridworlds.minigrid.rooms import ID, SUBGOALS, make_worlds, read_world
from rlexp.envs.gridworlds.minigrid.scene import MiniGridScene

FEW = "env.train_layouts=200"
BONUSES = {"ball": 0.2, "key": 0.3, "door": 0.5, "key_dropped": 0.3, "box": 0.5}


class Shaped:
    """The package, with the bonuses and the state of 8 parts worked out from its own objects."""

    def __init__(self, seed):
        self.env, self.paid = gymnasium.make(ID).unwrapped, set()
        self.env.gen_obs = dict  # its view goes unused here, and takes most of a step's time
        self.env.reset(seed=seed)
        self.objects = {obj.type: obj for obj in self.env.grid.grid if obj}

    def step(self, action):
        env, door = self.env, self.objects["door"]
        _, native, solved, truncated, _ = env.step(action)
        held = env.carrying and env.carrying.type
        ball_moved = env.grid.get(door.cur_pos[0] - 1, door.cur_pos[1]) is not self.objects["ball"]
        holds = {
            "ball": ball_moved,
            "key": held == "key",
            "door": door.is_open,
            "box": held == "box",
        }
        holds["key_dropped"] = {"key", "door"} <= self.paid and held != "key"
        new = {name for name in holds if holds[name]} - self.paid
        self.paid |= new
        flags = ball_moved, "key" in self.paid, door.is_open, "key_dropped" in self.paid, solved
        state = [*env.agent_pos, env.agent_dir, [None, "key", "ball", "box"].index(held), *flags]
        reward = -0.001 + (native > 0) + sum(BONUSES[name] for name in new)
        return state, reward, solved or not (held == "box" or env.obj in env.grid), truncated


def test_every_move_matches_the_package():
    """Random moves, with a nudge towards the next sub-goal so that all of the task is seen."""
    env = rlexp.make_env("minigrid", ["env.state=parts8", FEW])
    scene, rng, endings = MiniGridScene(env.batch), np.random.default_rng(0), set()
    for episode in range(24):
        env.reset(seed=episode)
        shaped, over = Shaped(int(env.batch.layouts.seeds[env.batch.layout[0]])), False
        while not over:
            is_guided = rng.random() < episode % 4 / 8 and shaped.env.step_count > 100
            action = best_action(env.batch.worlds) if is_guided else int(rng.integers(6))
            state, reward, ended, truncated = shaped.step(action)
            obs, *results, info = env.step(action)
            assert obs.tolist() == state
            assert results == [pytest.approx(reward), ended, truncated and not ended]
            assert env.batch.worlds[0].tolist()[:-1] == read_world(shaped.env)
            over = ended or truncated
        endings.add((info["is_success"], ended))
        assert {name for name in BONUSES if info.get(name)} == shaped.paid - {"box"}
        expected = shaped.env.get_frame(highlight=False, tile_size=scene.tile_px)
        np.testing.assert_array_equal(scene.picture()[64:], expected[64:])
    assert endings == {(True, True), (False, True), (False, False)}


def best_action(worlds):
    after = np.repeat(worlds, 6)
    rules.act_all(np.arange(6), np.ones(6, bool), after)
    left = np.where(after["box"] == 0, 0, rules.shortest_solutions(after))
    return int(np.where(left < 0, 999, left).argmin())


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_the_optimum_is_a_solution_on_the_package(seed):
    shaped, worlds = Shaped(seed), layouts.of_seed(seed).worlds
    for _ in range(rules.shortest_solutions(worlds)[0]):
        _, reward, solved, _ = shaped.step(best_action(make_worlds([read_world(shaped.env)])))
    assert solved and reward > 1


def test_the_optimum_is_that_of_the_original_study():
    worlds = make_worlds([read_world(Shaped(seed).env) for seed in range(200)])
    lengths = rules.shortest_solutions(worlds)
    assert (lengths[0], lengths.min(), lengths.max()) == (24, 15, 31)
    assert lengths.mean() == pytest.approx(22.3, abs=0.05)


def test_no_layout_is_in_two_sets():
    sets = [layouts.for_training(200), layouts.held_out("validation"), layouts.held_out("test")]
    package, pictures = gymnasium.make(ID).unwrapped, set()
    for seed in np.concatenate([each.seeds for each in sets]).tolist():
        package.reset(seed=seed)
        kinds = tuple(obj and obj.type for obj in package.grid.grid)
        pictures.add((kinds, tuple(package.agent_pos), package.agent_dir))
    assert len(pictures) == 200 + 1000 + 1000


def test_the_features_agree_with_the_packages_own_view():
    features, grid = (
        rlexp.make_env("minigrid", [f"env.state={o}", FEW]) for o in ("subgoals", "grid")
    )
    for seed in range(30):
        obs, planes = features.reset(seed=seed)[0], grid.reset(seed=seed)[0][11:].reshape(5, 4, 9)
        shaped = Shaped(int(features.batch.layouts.seeds[features.batch.layout[0]]))
        env, (door_x, door_y) = shaped.env, shaped.objects["door"].cur_pos
        x, y = env.get_view_coords(door_x - 1, door_y)  # the agent is at (3, 6), facing up
        sides = [env.grid.get(*(env.agent_pos + k * env.right_vec)) is not None for k in (-1, 1)]
        assert obs[[0, 1, 2, 5, 6, 7]].tolist() == [0, 6 - y, x - 3, *sides, env.agent_dir]
        places = [env.agent_pos, (door_x - 1, door_y)]
        places += [shaped.objects[name].cur_pos for name in ("key", "box", "door")]
        assert (np.argwhere(planes)[:, :0:-1] + 1).tolist() == [list(place) for place in places]


def test_q_solves_layouts_that_it_has_not_seen(train):
    run, suites = train("env=minigrid agent=q train.steps=5e6 env.train_layouts=2000")
    assert suites["test"]["success"] > 0.95
    assert 1 <= suites["test"]["length_ratio"] < 1.3
    titles = [sketch["title"] for sketch in load_tree(run / "sketches.npz")["test"]]
    assert [title.splitlines()[0] for title in titles] == [
        "Start", "Ball moved", "Key picked up", "Door open", "Key dropped", "Solved",
    ]  # fmt: skip


def test_one_layout_is_learnt_by_heart(train):
    _, suites = train("env=minigrid agent=q env.layout=0 env.state=parts8 train.steps=5e6")
    assert (suites["test"]["success"], suites["test"]["optimal_length"]) == (1, 24)
    assert suites["unseen"]["success"] < 0.05


def test_another_id_runs_on_the_package_with_its_tiles_one_hot(train):
    task_id = "MiniGrid-Empty-5x5-v0"
    obs, _ = rlexp.make_env("minigrid", [f"env.id={task_id}"]).reset(seed=0)
    tiles = np.split(obs[6:].reshape(7, 7, 20), [11, 17], axis=-1)
    image = gymnasium.make(task_id).reset(seed=0)[0]["image"]
    np.testing.assert_array_equal(np.stack([part.argmax(-1) for part in tiles], -1), image)
    _, suites = train(f"env=minigrid agent=q env.id={task_id} train.steps=8000")
    assert (suites["test"]["success"], suites["test"]["length"]) == (1, 5)


@pytest.mark.parametrize("name", ["DoorKey-5x5", "Dynamic-Obstacles-5x5", "MemoryS7"])
def test_a_remembered_view_is_the_one_that_the_package_gives(name):
    env = rlexp.make_vec("minigrid", 4, [f"env.id=MiniGrid-{name}-v0"])
    env.reset(seed=0)
    for actions in np.random.default_rng(0).integers(env.interface.actions.n, size=(300, 4)):
        views = env.step(actions)[0][:, env.interface.columns(["view"])].reshape(4, 7, 7, 20)
        codes = np.stack([part.argmax(3) for part in np.split(views, [11, 17], 3)], 3)
        assert np.array_equal(codes, [type(p).gen_obs(p)["image"] for p in env.natives])


def test_an_unknown_id_suggests_near_ones(refusal):
    assert "MiniGrid-DoorKey-5x5-v0" in refusal("env=minigrid agent=q env.id=MiniGrid-DorKey-5x5")


def test_another_id_has_only_its_own_columns(configure):
    other = configure("env=minigrid env.id=MiniGrid-MemoryS7-v0 agent=ppo").env
    own = configure("env=minigrid agent=ppo").env
    assert "success" in other.metrics and own.metrics.keys() - other.metrics.keys() == {*SUBGOALS}
