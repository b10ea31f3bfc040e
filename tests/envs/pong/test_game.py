"""The compiled game against its rules, written out again in plain Python."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rlexp


class PlainPong:
    """Actions are +1 up, 0 and -1 down."""

    def __init__(self, vx, vy):
        self.paddles, self.x, self.y, self.vx, self.vy = [0.5, 0.5], 0.6, 0.5, vx, vy
        self.arrivals = 0

    def seen_by(self, side):
        x, vx = (1 - self.x / 1.2, -self.vx) if side else (self.x / 1.2, self.vx)
        return self.paddles[side], self.paddles[1 - side], x, self.y, vx / 1.3, self.vy / 1.3

    def step(self, *actions):
        """The left player's reward, and whether the game is over."""
        self.paddles = [
            min(max(p - 0.5 * a * 0.1, 0.1), 0.9)
            for p, a in zip(self.paddles, actions, strict=True)
        ]
        y = min(max(self.y + self.vy * 0.1, 0.0), 1.0)
        seconds = (y - self.y) / self.vy if y in (0, 1) else 0.1
        self.x, self.y = min(max(self.x + self.vx * seconds, 0.0), 1.2), y
        if self.x not in (0, 1.2):
            self.vy *= -1 if y in (0, 1) else 1
            return 0.0, False
        self.arrivals += 1
        side = int(self.x > 0)
        if self.arrivals == 51:
            return 0.0, True
        if abs(y - self.paddles[side]) >= 0.1:
            return (1.0 if side else -1.0), True
        angle = 0.6 * math.asin(self.vy / 1.3) + 1.2 * math.atan((y - self.paddles[side]) / 0.1)
        angle = min(max(angle, -math.pi / 3), math.pi / 3)
        self.vx, self.vy = 1.3 * math.cos(angle) * (-1 if side else 1), 1.3 * math.sin(angle)
        return (0.0 if side else 0.1), False


def simple(p, other, x, y, vx, vy):
    return np.sign(p - y)


def strong(p, other, x, y, vx, vy):
    if vx > 0:
        return np.sign(p - 0.5)
    target = y - 1.2 * x * vy / vx
    while not 0 <= target <= 1:
        target = -target if target < 0 else 2 - target
    return np.sign(p - target)


@pytest.mark.parametrize("opponent", [simple, strong])
def test_every_move_follows_the_rules(opponent):
    env = rlexp.make_env("pong", [f"env.opponent={opponent.__name__}", "reward.stuck_hit=0.1"])
    outcomes = set()
    for seed in range(150):
        obs, _ = env.reset(seed=seed)
        plain, over = PlainPong(*env.batch.games[["vx", "vy"]][0].tolist()), False
        assert abs(plain.vy / plain.vx) <= math.tan(math.radians(15))
        while not over:
            action = int(strong(*plain.seen_by(0)))
            expected, over = plain.step(action, opponent(*plain.seen_by(1)))
            obs, reward, terminated, truncated, info = env.step(action + 1)
            assert obs[:6].tolist() == pytest.approx(plain.seen_by(0), abs=1e-5)
            assert (reward, terminated, truncated) == (pytest.approx(expected), over, False)
            # A long rally would amplify the last bit.
            plain.x, plain.y, plain.vx, plain.vy = env.batch.games[["x", "y", "vx", "vy"]].item()
        outcome = (info["is_success"], info["draw"], info["loss"])
        assert outcome == (expected == 1, expected == 0, expected == -1)
        outcomes.add(outcome)
    assert len(outcomes) >= (3 if opponent is strong else 2)


@pytest.mark.parametrize(
    ("left", "published"),
    [
        ("random", {"random": (497, 0), "simple": (191, 1), "strong": (26, 0)}),
        ("simple", {"random": (813, 4), "simple": (518, 7), "strong": (109, 8)}),
        ("strong", {"random": (962, 0), "simple": (884, 5), "strong": (458, 59)}),
    ],
)
def test_the_scripts_score_as_in_the_original_game(left, published, train):
    """Wins and draws in 1,000 games there, within three of their standard errors."""
    _, suites = train(f"env=pong agent={left} env.opponent=random episodes=10000")
    for right, counts in published.items():
        for metric, count in zip(("success", "draw"), counts, strict=True):
            share = suites[right][metric]
            assert abs(count - 1000 * share) <= 1 + 3 * math.sqrt(1000 * share * (1 - share))


def test_the_landing_features_foretell_the_next_arrival():
    env = rlexp.make_vec("pong", 500, ["env.opponent=strong"])
    (before, _), script, arrivals = env.reset(seed=0), env.baseline("strong"), 0
    for _ in range(200):
        obs, _, _, _, info = env.step(script(before))
        after = np.where(info["_final_obs"][:, None], info["final_obs"], obs)
        arrived = np.isin(after[:, 2], (0, 1))
        assert (arrived == (before[:, 10] == 1)).all()
        np.testing.assert_allclose(after[arrived, 3], before[arrived, 7], atol=1e-6)
        np.testing.assert_array_equal(after[~arrived][:, [7, 9]], before[~arrived][:, [7, 9]])
        missed = arrived & (info["_final_obs"])
        np.testing.assert_allclose(np.arcsin(after[missed, 5]), before[missed, 9] * np.pi / 3, 1e-4)
        assert all(env.single_observation_space.contains(row) for row in after[:5])
        before, arrivals = obs, arrivals + arrived.sum()
    assert arrivals > 5000


MIRRORED = ["+aug=mirror", "aug.mirror.probability=1"]


@pytest.fixture(scope="module")
def variants():
    chosen = {"plain": [], "mirrored": MIRRORED, "held": ["env.action_repeat=3"]}
    return {name: rlexp.make_env("pong", overrides) for name, overrides in chosen.items()}


@given(seed=st.integers(0, 2**32), actions=st.lists(st.integers(0, 2), min_size=30, max_size=30))
def test_mirror_turns_the_game_upside_down(variants, seed, actions):
    plain, mirrored = variants["plain"], variants["mirrored"]
    plain.reset(seed=seed), mirrored.reset(seed=seed)
    tops = np.array([1, 1, 0, 1, 0, 0, 0, 1, 0, 0, 0])
    signs = np.array([-1, -1, 1, -1, 1, -1, -1, -1, -1, -1, 1])
    for action in actions:
        (obs, *rest), (flipped, *flipped_rest) = plain.step(action), mirrored.step(2 - action)
        np.testing.assert_allclose(flipped, tops + signs * obs, atol=1e-6)
        assert rest == flipped_rest


@given(seed=st.integers(0, 2**32), actions=st.lists(st.integers(0, 2), min_size=15, max_size=15))
def test_a_held_action_is_that_action_three_times(variants, seed, actions):
    plain, held = variants["plain"], variants["held"]
    plain.reset(seed=seed), held.reset(seed=seed)
    for action in actions:
        steps = [plain.step(action) for _ in range(3)]  # an ended game stays as it is
        obs, reward, over, _, _ = held.step(action)
        np.testing.assert_array_equal(obs, steps[-1][0])
        assert (reward, over) == (pytest.approx(sum(step[1] for step in steps)), steps[-1][2])
        if over:
            break
