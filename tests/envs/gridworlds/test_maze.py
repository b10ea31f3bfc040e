"""The maze: its files, its generator and its moves."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rlexp
from rlexp.core.archive import load_tree
from rlexp.envs.gridworlds.maze.task import Maze
from rlexp.envs.gridworlds.maze.walls import read_walls

# Two rows of three, with no border. The way from bottom left to top right winds:
#   .   . | G
#   S | .   .
CLEAN = "2 3\n2\n1 1 2 1\n0 2 1 2\n"


def search(walls, start):
    """Steps to each cell within reach, from the wall segments alone."""
    segments = {tuple(ends.ravel().tolist()) for ends in walls.segments()}
    steps, queue = {start: 0}, [start]
    for r, c in queue:
        sides = {
            (r - 1, c): (r, c, r, c + 1),
            (r + 1, c): (r + 1, c, r + 1, c + 1),
            (r, c - 1): (r, c, r + 1, c),
            (r, c + 1): (r, c + 1, r + 1, c + 1),
        }
        for cell, wall in sides.items():
            if wall not in segments and cell not in steps:
                steps[cell] = steps[r, c] + 1
                queue.append(cell)
    return steps


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "maze.txt").write_bytes(text.encode())
        return tmp_path / "maze.txt"

    return save


def test_moves_rewards_and_the_time_limit(saved):
    env = rlexp.make_env("maze", [f"env.file={saved(CLEAN)}"])
    assert env.reset()[0].tolist() == [1, 0]
    walk = [(3, 1, 0), (2, 1, 0), (1, 1, 0), (0, 0, 0), (3, 0, 1), (3, 0, 1), (1, 1, 1), (3, 1, 2)]
    for action, *cell in walk:
        obs, *rest = env.step(action)
        assert (obs.tolist(), *rest) == (cell, -1, False, False, {})
    info = {"is_success": True, "optimal_length": 5, "length_ratio": 9 / 5}
    assert env.step(0)[1:] == (100, True, False, info)
    env.reset()
    assert [env.step(2)[3] for _ in range(200)] == [False] * 199 + [True]


@pytest.mark.parametrize(
    "text",
    [
        "\n2 3\n\n2\n1 1 2 1\n\n0 2 1 2\n\n\n",
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "2,3,,\n2,,,\n1, 1, 2, 1\n0;2;1.0;2",
        "# ours\n2\t3\n2 # walls\n1 2 0 2\n2 1 1 1\n",
    ],
)
def test_untidy_files_read_as_the_clean_one(text, saved):
    assert read_walls(saved(text)).segments().tolist() == [[[0, 2], [1, 2]], [[1, 1], [2, 1]]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("2 3\n3\n1 1 2 1\n", "line 2: it announces 3 walls, but 1 follow"),
        ("2 3\n1\n\n0 0 1 1\n", "line 4: the wall 0 0 1 1 is diagonal"),
        ("2 3\n1\n0 1 2 1\n", "line 3: the wall 0 1 2 1 is 2 long"),
        ("2 3\n1\n2 3 3 3\n", "line 3: the wall 2 3 3 3 lies outside"),
        ("2 3\n1\n0 -1 0 0\n", "lies outside"),
        ("2 3\n1\n0 1 0.5 1\n", "line 3: expected `r1 c1 r2 c2`"),
        ("2 3\n2\n0 1 1 1\n1 1 2 1\n", "no path from [1, 0] to [0, 2]"),
        ("99999 99999\n0\n", "line 1: a maze has 2 to"),
        ("", "is no maze"),
    ],
)
def test_a_bad_file_is_refused_with_its_line_or_cause(text, cause, saved, refusal):
    assert cause in refusal(f"env=maze agent=q env.file={saved(text)}")


@pytest.mark.parametrize(
    ("option", "cause"),
    [("start=[8,0]", "outside"), ("goal=[7,0]", "both"), ("file=no.txt", "cannot be read")],
)
def test_bad_options_are_refused(option, cause, refusal):
    assert cause in refusal(f"env=maze agent=q env.{option}")


@given(
    size=st.tuples(st.integers(1, 12), st.integers(1, 12)).filter(lambda size: size != (1, 1)),
    seed=st.integers(0, 2**40),
    loops=st.sampled_from([0, 0.2, 1]),
)
def test_generated_mazes_are_whole_and_their_optimum_is_right(size, seed, loops):
    layout = Maze(name="maze", size=size, maze_seed=seed, loops=loops).layout
    steps, (rows, columns) = search(layout.walls, layout.start), size
    assert len(steps) == rows * columns
    assert layout.optimal_length == steps[layout.goal]
    if loops == 0:  # a tree opens one wall fewer than it has cells
        assert len(layout.walls.segments()) == (rows + 1) * (columns + 1)


def test_q_finds_the_shortest_path_and_draws_its_values(train):
    run, suites = train("env=maze agent=q train.steps=3e5 agent.num_envs=64")
    layout = Maze(name="maze").layout
    to_goal = search(layout.walls, layout.goal)
    assert suites["test"]["length"] == to_goal[layout.start]
    values = load_tree(run / "sketches.npz")["test"][0]["layers"][0]["data"]
    assert values[layout.start] == 101 - to_goal[layout.start]
    assert np.isnan(values[layout.goal])


def test_the_course_maze_takes_25_steps(train, shared):
    file = shared / "reference" / "maze_8x7.txt"
    _, suites = train(f"env=maze agent=q env.file={file} train.steps=3e5 agent.num_envs=64")
    assert (suites["test"]["length"], suites["test"]["return"]) == (25, 76)
