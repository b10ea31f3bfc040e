"""What Pong, MiniGrid and the maze all promise."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from rlexp.core.archive import load_tree
from rlexp.experiment.folder import RunFolder
from rlexp.experiment.progress import Clock, Stop
from rlexp.experiment.training import Trainer


@pytest.mark.parametrize("name", ["Pong", "MiniGrid", "Maze"])
def test_passes_gymnasiums_checker_and_draws_itself(name):
    env = gymnasium.make(f"rlexp/{name}-v0", render_mode="rgb_array").unwrapped
    check_env(env)
    env.reset(seed=0)
    first = env.render()
    for action in (0, 0, 3 if name == "Maze" else 2):
        env.step(action)
    assert (env.render() != first).any()
    with pytest.raises(ValueError, match="Actions run from 0"):
        env.step(-1)


@pytest.mark.parametrize(
    "words",
    [
        "env=pong env.opponent=[self,random] +aug=mirror env.action_repeat=2 env.frame_stack=2",
        "env=minigrid env.state=parts8 env.layout=3 agent.epsilon.schedule=per_episode",
        "env=minigrid env.id=MiniGrid-Dynamic-Obstacles-5x5-v0",
        "env=maze",
    ],
)
def test_a_resumed_run_ends_bit_for_bit_as_an_unbroken_one(words, configure, tmp_path):
    words += " agent=q agent.num_envs=8 train.steps=4000 train.validations=1"
    if "pong" in words:
        words += " agent.features=[ball_offset,ball_vx]"
    config = configure(words)
    ends = []
    for name, pauses in (("unbroken", [None]), ("resumed", [1001, 2222, None])):
        folder = RunFolder(tmp_path / name)
        folder.path.mkdir()
        for pause_at in pauses:
            trainer = Trainer(config, folder, Clock())
            trainer.train(lambda progress: None, Stop(), pause_at)
        curves = [row | {"wall_seconds": 0} for row in trainer.curves.rows]
        ends.append((load_tree(folder.checkpoint("last")), curves, trainer.env.obs))
    assert ends[0][0]["weights"]["values"].any()
    np.testing.assert_equal(*ends)


def test_a_study_ends_with_its_evals_and_its_tournament(cli, workdir):
    result = cli(
        "-m +experiment=pong variant=original_q seed=0 train.steps=2e4 episodes=50 jobs=1",
        "evals=[{overrides:['suite=simple','epsilon=0,1']}]",
    )
    assert result.code == 0, result.err
    assert len(list(workdir.glob("runs/pong/*/seed0/evals/*/episodes.csv"))) == 2
    ratings = (workdir / "runs/pong/tournament/ratings.csv").read_text("utf-8").splitlines()
    assert len(ratings) == 5 and ratings[1].startswith("strong,")
