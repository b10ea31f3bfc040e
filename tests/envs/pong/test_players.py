"""Learnt opponents, duels, tournaments and `play`."""

import csv
import json
import shutil
from collections import defaultdict

import numpy as np
import pygame
import pytest

import rlexp
from rlexp.cli.main import execute
from rlexp.core.archive import load_tree
from rlexp.core.task import Player, Setup
from rlexp.envs.pong.live_match import LiveMatch
from rlexp.envs.pong.task import Pong
from rlexp.experiment.training import Trainer
from rlexp.games.tournament import ratings

SMALL = "agent.features=[landing_offset] agent.bins.landing_offset.count=40 agent.num_envs=64 "
SMALL += "agent.gamma=0.9 agent.lr=0.05 train.steps=1e5 train.validations=2"


def rows(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def follower(obs):
    return np.sign(obs[:, 6]).astype(int) + 1


def test_a_policy_on_the_right_plays_as_the_same_rule_as_a_script():
    task = Pong(name="pong", opponent="self")
    learnt = task.make_env(Setup(50, {}, players={"self": Player(follower, task)}))
    scripted = rlexp.make_vec("pong", 50)
    obs, _ = learnt.reset(seed=1)
    scripted.reset(seed=1)
    for _ in range(200):
        expected, obs = scripted.step(follower(obs))[0], learnt.step(follower(obs))[0]
        np.testing.assert_array_equal(obs, expected)


def test_an_opponent_keeps_its_own_pace_and_frames():
    seen = []
    slow = Pong(name="pong", action_repeat=2, frame_stack=2)
    player = Player(lambda obs: seen.append(obs[0].copy()) or np.array([2]), slow)
    task = Pong(name="pong", opponent="self", frame_stack=2)
    env = task.make_env(Setup(1, {}, players={"self": player}))
    env.reset(seed=0)
    for _ in range(3):
        env.step(np.array([1]))
    assert [(obs[0], obs[11]) for obs in seen] == [(0.5, 0.5), (pytest.approx(0.4), 0.5)]


def test_a_pool_draws_an_opponent_for_each_game():
    env = rlexp.make_vec("pong", 3000, ["env.opponent=[random,strong,strong]"])
    env.reset(seed=0)
    assert np.bincount(env.games["opponent"]) == pytest.approx([1000] * 3, abs=80)


def test_a_run_as_opponent_counts_by_its_content_and_not_its_path(train, tmp_path):
    first, suites = train("env=pong agent=q", SMALL)
    assert suites["simple"]["success"] > 0.5
    copy = shutil.copytree(first, tmp_path / "elsewhere" / "seed0")
    second, suites = train(f"env=pong agent=q env.opponent=[{first},simple]", SMALL)
    assert list(suites) == ["opponent", "simple", "strong"]
    assert train(f"env=pong agent=q env.opponent=[{copy},simple]", SMALL)[0] == second
    assert train(f"env=pong agent=q env.opponent=[{copy},strong]", SMALL)[0] != second


def test_an_eval_against_a_new_opponent_says_whom_training_used(train, cli):
    run, _ = train("env=pong agent=q", SMALL)
    details = cli(f"eval {run} env.opponent=random").summary["suite_details"]
    used = {name: suite["trained_on"] for name, suite in details.items()}
    assert used == {"random": [], "simple": ["simple"], "strong": []}


def test_validation_plays_the_benchmark_in_games_of_its_own():
    suite = Pong(name="pong", opponent="random", benchmark="simple").validation_suite()
    assert suite.options["opponents"] == ("simple",)
    assert suite.cases != Pong(name="pong").match("simple").cases
    assert Pong(name="pong", opponent="self").validation_suite().options["opponents"] == ("strong",)


def test_a_duel_leaves_two_runs_and_survives_a_crash(tmp_path, monkeypatch):
    def duel(root):
        words = f"duel q q rounds=4 second.agent.gamma=0.8 {SMALL} root={tmp_path / root}"
        return execute(words.split())

    def tables(root):
        files = sorted((tmp_path / root).rglob("last.npz"))
        return [load_tree(file)["weights"] for file in files]

    assert duel("unbroken") == 0
    turns, train = iter(range(5)), Trainer.train
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(Trainer, "train", lambda *given: (next(turns), train(*given)))
        duel("resumed")
    assert duel("resumed") == 0
    assert len(tables("unbroken")) == 2
    np.testing.assert_equal(tables("resumed"), tables("unbroken"))
    for file in (tmp_path / "resumed").rglob("summary.json"):
        assert json.loads(file.read_text("utf-8"))["suites"]["simple"]["success"] > 0.4


def test_ratings_recover_the_strengths_that_made_the_results():
    true = np.array([700, 1000, 1100, 1200])
    wins = 1e5 / (1 + 10 ** ((true - true[:, None]) / 400)) * (1 - np.eye(4))
    assert ratings(np.stack([wins, 0 * wins, wins.T], -1)) == pytest.approx(true, abs=0.5)
    assert np.isfinite(ratings(np.array([[[0, 0, 0], [9, 0, 0]], [[0, 0, 9], [0, 0, 0]]]))).all()


def test_a_tournament_counts_every_game_and_ranks_the_players(train, tmp_path):
    run, suites = train("env=pong agent=q", SMALL)
    out = tmp_path / "table"
    assert execute(["tournament", "random", "strong", str(run), "simple", f"out={out}"]) == 0
    matches = {
        (row["player"], row["opponent"]): [int(row[k]) for k in ("wins", "draws", "losses")]
        for row in rows(out / "matches.csv")
    }
    assert len(matches) == 12
    assert all(sum(c) == 1000 and c[::-1] == matches[b, a] for (a, b), c in matches.items())
    ranked = {row["run"]: row["player"] for row in rows(out / "ratings.csv")}
    assert [name for name in ranked if name != str(run)] == ["strong", "simple", "random"]
    assert matches[ranked[str(run)], "strong"][0] == round(1000 * suites["strong"]["success"])


def test_the_frame_rate_of_play_changes_no_game():
    scores = []
    for frames_per_s in (60, 7):
        match = LiveMatch(["simple", "strong"], [None, None], seed=0)
        while sum(match.score) + match.draws < 20:
            match.advance(1 / frames_per_s, defaultdict(bool))
        scores.append((match.score, match.env.steps))
    assert scores[0] == scores[1]


def test_two_humans_have_keys_of_their_own_and_glide():
    match = LiveMatch(["human", "human"], [None, None], seed=0)
    pressed, places = defaultdict(bool, {pygame.K_a: True, pygame.K_m: True}), []
    for _ in range(75):
        match.advance(1 / 60, pressed)
        places.append(match.positions())
    assert places[-1][0] < 0.4 < 0.6 < places[-1][1]
    assert np.abs(np.diff(places, axis=0)).max() < 1.301 / 60


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("env=pong agent=q env.opponent=stong", "Did you mean strong?"),
        ("env=pong agent=q env.opponent=[]", "at least one"),
        ("env=pong agent=q env.opponent=rival", "duel"),
        ("env=pong agent=sac", "agent=q"),
        ("duel q strong", "does not learn"),
        ("duel q q env.opponent=simple", "rival"),
        ("tournament strong", "two players"),
        ("play human stong", "Did you mean strong?"),
        ("play human strong", "no display"),
    ],
)
def test_bad_input_is_refused_with_advice(words, advice, refusal, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"):
        monkeypatch.delenv(name, raising=False)
    assert advice in refusal(words)
