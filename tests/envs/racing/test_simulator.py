"""The kernels against plain NumPy that works from the track and the recorded poses alone."""

import copy
import pickle

import gymnasium
import numba
import numpy as np
import pandas as pd
import pytest
from gymnasium.utils.env_checker import check_env

import rlexp
from rlexp.envs.racing.lanes import LANES
from rlexp.envs.racing.perception import BLUE, COLOUR, X, Y
from rlexp.envs.racing.tracks.sets import load_tracks
from rlexp.experiment.evaluation import Evaluator

EXACT = "env.sensor.noise=false env.randomisation.enabled=false env.training.start_anywhere=false"
TRACK = load_tracks("builtin")[0]


def started(line, count=1):
    env = rlexp.make_vec("fsracing", count, f"env.tracks.train={TRACK.name} {line}".split())
    env.reset(seed=0)
    return env


def in_car_frame(points, x, y, yaw):
    return (points @ [1, 1j] - complex(x, y)) * np.exp(-1j * yaw)


def around(env, points):
    state = env.snapshot()
    return in_car_frame(points, *(state[key][0] for key in ("x", "y", "yaw")))


def known(env, slot=0):
    cones = env.cone_memories["cones"][slot, :, : env.cone_memories["count"][slot]]
    return cones[X] + 1j * cones[Y], cones[COLOUR]


def drive(env, steps):
    pursuit = env.baseline("pursuit")
    for _ in range(steps):
        yield env.step(pursuit(env.obs))


@pytest.mark.parametrize("overrides", [[], ["env/obs=nearest", "env/car=dynamic"]])
def test_gymnasium_accepts_it(overrides):
    check_env(gymnasium.make("rlexp/FSRacing-v0", overrides=overrides).unwrapped)


def test_the_single_env_never_resets_itself():
    env = gymnasium.make("rlexp/FSRacing-v0")
    env.reset(seed=0)
    terminated = False
    while not terminated:
        obs, _, terminated, _, info = env.step([0, 1])
    assert info["is_success"] is False and obs[0] > 0.5  # still at speed


@pytest.mark.parametrize(("view_deg", "orange"), [(180, True), (90, True), (360, False)])
def test_the_studys_observation_holds_the_three_nearest_in_view(view_deg, orange):
    line = f"env/obs=nearest env.obs.orange={orange} env.sensor.field_of_view_deg={view_deg}"
    env = started(f"{EXACT} {line}")
    for obs, *_ in drive(env, 150):
        expected = []
        for group in (TRACK.left, TRACK.right, TRACK.orange)[: 2 + orange]:
            cones = around(env, group)
            cones = cones[(abs(cones) <= 15) & (abs(np.angle(cones, deg=True)) <= view_deg / 2)]
            expected += [*sorted(cones, key=abs), 0j, 0j, 0j][:3]
        np.testing.assert_allclose(obs[0, 6:], np.array(expected).view(float) / 15, atol=1e-5)
    assert obs.shape == (1, 24 if orange else 18)


def test_the_grid_is_a_bilinear_splat():
    env = started(f"{EXACT} env.obs.memory_s=0")
    ahead, aside = (np.array(knots) for knots in (env.task.obs.ahead_m, env.task.obs.aside_m))

    def shares(values, knots):
        return np.array([np.interp(values, knots, row, 0, 0) for row in np.eye(len(knots))])

    for obs, *_ in drive(env, 60):
        cones, blue = known(env)
        colours = np.array([blue, 1 - blue])
        grid = np.einsum(
            "rk,ck,bk->rcb", shares(cones.real, ahead), shares(cones.imag, aside), colours
        )
        if np.abs(cones.real[:, None] - ahead[[0, -1]]).min() > 0.03:  # not on the grid's rim
            np.testing.assert_allclose(
                obs[0, env.interface.columns(["cone_grid"])], grid.ravel(), atol=0.03
            )


@pytest.mark.parametrize("line", ["", "env.sensor_rate_hz=10 env.sensor_delay_s=0.2"])
def test_dead_reckoning_keeps_cones_where_they_are_after_they_leave_the_view(line):
    env, behind, errors_m = started(f"{EXACT} {line}"), 0, []
    everything = np.concatenate([TRACK.left, TRACK.right, TRACK.orange])
    for _ in drive(env, 200):
        cones, _ = known(env)
        errors_m.extend(abs(cones[:, None] - around(env, everything)).min(axis=1))
        behind += (cones.real < -0.5).sum()
    assert behind > 50
    assert np.mean(errors_m) < 0.1 and max(errors_m) < 0.5  # one scan's noise is 0.2 m


def test_the_policy_cannot_see_the_friction_before_it_is_felt():
    for obs in ("grid", "nearest"):
        envs = [started(f"{EXACT} env/obs={obs} env.low_grip={lost}") for lost in (0, 0.3)]
        for _ in range(20):
            dry, wet = (env.step(np.array([[0.2, 0.3]]))[0] for env in envs)
            assert np.array_equal(dry, wet)


def test_noise_misses_and_probes_have_their_stated_rates():
    base = "env.randomisation.enabled=false env.training.start_anywhere=false env.obs.memory_s=0"
    truth, true_colours = known(started(f"{base} env.sensor.noise=false"))

    def scans(line):
        env = started(f"{base} {line}", 2000)
        cones, colours = map(
            np.concatenate, zip(*(known(env, i) for i in range(2000)), strict=True)
        )
        return cones, colours, abs(cones[:, None] - truth).argmin(axis=1)

    cones, _, source = scans("")
    assert len(cones) / 2000 / len(truth) == pytest.approx(0.95, abs=0.01)
    assert np.std(abs(cones) - abs(truth[source])) == pytest.approx(0.2, rel=0.05)
    assert np.std(np.angle(cones / truth[source])) == pytest.approx(0.007, rel=0.2)
    assert len(scans("env.flicker=0.4")[0]) / len(cones) == pytest.approx(0.6, abs=0.02)
    assert (len(scans("env.false_cones=2.5")[0]) - len(cones)) / 2000 == pytest.approx(2.5, abs=0.1)
    _, colours, source = scans("env.sensor.noise=false env.wrong_colours=0.2")
    is_edge = true_colours[source] != 0.5
    assert (colours != true_colours[source])[is_edge].mean() == pytest.approx(0.2, abs=0.02)


def test_missing_cones_are_drawn_afresh_and_never_accumulate():
    env, edge = started("env.missing_cones=0.2"), len(TRACK.left) + len(TRACK.right)
    removed = []
    for _ in range(5):
        env.reset()
        removed.append(tuple(np.flatnonzero(env.cone_status[0])))
    assert {len(cones) for cones in removed} == {round(0.2 * edge)} and len(set(removed)) == 5


def test_a_late_or_slow_sensor_shows_an_earlier_scan():
    def scans(line):
        env = started(f"{EXACT} env/obs=nearest {line}")
        return np.array([obs[0, 6:] for obs, *_ in drive(env, 50)])

    prompt = scans("")
    np.testing.assert_allclose(scans("env.sensor_delay_s=0.2")[5:], prompt[:-5], atol=1e-6)
    np.testing.assert_allclose(
        scans("env.sensor_rate_hz=5")[4:49], prompt[4:49:5].repeat(5, axis=0)
    )


def test_late_steering_moves_the_wheels_later():
    def wheels(line):
        env = started(f"{EXACT} env/obs=nearest {line}")
        return [env.step(np.array([[1.0, 0.0]]))[0][0, 3] for _ in range(8)]

    assert wheels("env.steering_delay_s=0.12") == [0, 0, 0, *wheels("")[:5]]


@pytest.mark.parametrize("kind", ["grid", "nearest"])
def test_a_mirrored_track_with_mirrored_steering_is_the_mirror_image(kind):
    line = f"{EXACT} env/obs={kind} env.obs.memory_s=0 env.sensor.range_m=9"  # within the grid
    plain, mirrored = started(line), started(f"{line} +aug=mirror aug.mirror.probability=1")
    order, signs = plain.task.mirror().observations
    pursuit = plain.baseline("pursuit")
    for _ in range(100):
        action = pursuit(plain.obs)
        assert plain.step(action)[1] == pytest.approx(mirrored.step(action * [-1, 1])[1])
        np.testing.assert_allclose(plain.obs[:, order] * signs, mirrored.obs, atol=0.03)
    (cones, colours), (reflected, swapped) = known(plain), known(mirrored)
    np.testing.assert_allclose(reflected, cones.conjugate(), atol=1e-4)
    assert np.array_equal(swapped, BLUE - colours)


def test_a_car_moves_alike_in_any_lane_and_one_that_has_ended_stays():
    line = f"{EXACT} env/car=dynamic env.steering_delay_s=0.06"
    alone, many = started(line), started(line, LANES + 3)
    many.live[2] = False
    actions = np.random.default_rng(0).uniform(0, 0.5, (10, LANES + 3, 2))
    for step in actions:
        alone.step(step[-1:])
        many.step(step)
    moved = ["x_m", "y_m", "yaw_rad", "speed_mps", "steps"]
    assert many.cars[moved][-1].item() == alone.cars[moved].item()
    assert many.cars["steps"][2] == many.cars["speed_mps"][2] == 0


def test_one_car_and_many_share_one_compiled_simulator():
    assert numba.typeof(started("").batch) == numba.typeof(started("", 2).batch)


def test_no_car_starts_on_a_cone():
    env = rlexp.make_vec("fsracing", 3000, ["+aug=mirror"])
    env.reset(seed=0)
    env.cars["speed_mps"] = 0
    env.step(np.zeros((3000, 2)))
    assert not env.cars["cones"].any()


@pytest.mark.parametrize("sees_knocked", [False, True])
def test_a_knocked_cone_counts_once_and_leaves_the_sensor(sees_knocked):
    env = started(f"{EXACT} env.obs.memory_s=0 env.sensor.sees_knocked_cones={sees_knocked}")
    while not env.cars["cones"][0]:
        env.step(np.array([[0.0, 0.05]]))
    for _ in range(3):
        env.step(np.array([[0.0, -1.0]]))
    cones, _ = known(env)
    assert env.cars["cones"][0] == 1
    assert ((abs(cones.real) < 1.65) & (abs(cones.imag) < 0.85)).any() == sees_knocked


@pytest.fixture(scope="module")
def sloppy_laps(configure):
    config = configure(
        "agent=pursuit reward=reference epsilon=0.3 episodes=4 suite=[test,mirrored]"
    )
    outcomes = [Evaluator(config, s).score({}, recorded_episodes=4) for s in config.chosen_suites()]
    tracks = {track.name: track for track in load_tracks("builtin")}
    laps = []
    for outcome in outcomes:
        by_episode = pd.DataFrame(outcome.steps).groupby(["case", "episode"])
        for row in outcome.rows():
            track = tracks[row["case"]]
            steps = by_episode.get_group((row["case"], row["episode"]))
            laps.append((row, steps, track.mirrored() if row["suite"] == "mirrored" else track))
    assert {row["success"] for row, *_ in laps} == {0, 1}
    return laps


def test_cones_laps_and_grip_can_be_recomputed_from_the_recorded_poses(sloppy_laps):
    for row, steps, track in sloppy_laps:
        cones = np.concatenate([track.left, track.right, track.orange])
        seen = np.array(
            [in_car_frame(cones, *pose) for pose in steps[["x", "y", "yaw"]].to_numpy()]
        )
        assert ((abs(seen.real) < 1.65) & (abs(seen.imag) < 0.85)).any(axis=0).sum() == row["cones"]
        places = steps["x"].to_numpy() + 1j * steps["y"].to_numpy()
        assert abs(np.diff(places, 2)).max() / 0.04**2 <= steps["mu"].iloc[0] * 9.81 * (1 + 1e-6)
        if row["success"]:
            line = track.centreline @ [1, 1j]
            turns = np.unwrap(abs(places[:, None] - line).argmin(axis=1) / len(line), period=1)
            assert turns[-1] - turns[0] == pytest.approx(1, abs=0.015) and row["cones"] < 10
            assert row["speed_kmh"] == pytest.approx(3.6 * track.length_m / steps["t"].iloc[-1])


def test_the_reference_reward_follows_the_studys_table(sloppy_laps):
    for row, steps, track in sloppy_laps:
        places = steps["x"].to_numpy()[1:] + 1j * steps["y"].to_numpy()[1:]
        line = track.centreline @ [1, 1j]
        fine = np.interp(np.arange(0, len(line), 0.1), np.arange(len(line)), line, period=len(line))
        q = abs(places[:, None] - fine).min(axis=1) / track.half_width_m
        lateral = np.where(q <= 1, -0.08 * q, -0.08 - 2 * (q - 1) ** 2)
        paid = steps[1:]
        assert np.median(abs(paid["reward_lateral"] + paid["reward_outside"] - lateral)) < 0.002
        change = abs(np.diff(paid["steering"], prepend=0))
        np.testing.assert_allclose(
            paid["reward_smoothness"], -0.05 * (change - 0.1).clip(0), atol=1e-7
        )
        finish = paid["reward_lap"].sum() + paid["reward_lap_cones"].sum()
        assert finish == row["success"] * (200 - 5 * row["cones"])


@pytest.mark.parametrize(
    ("line", "action", "term", "steps"),
    [
        ("", (0, -1), "stall", 300),
        ("", (0, 1), "lost", None),
        ("env.training.end_on_cone=true", (0, 0.2), "cone", None),
    ],
)
def test_endings(line, action, term, steps):
    env = started(f"{EXACT} {line}")
    env.autoreset = False
    while env.live[0]:
        env.step(np.array([action]))
    assert env.terminated[0] and env.terms[0, env.task.reward_terms.index(term)] == 1
    assert steps in (None, env.steps)


@pytest.mark.parametrize("car", ["grip", "reference"])
def test_pursuit_laps_the_builtin_circuits_cleanly(configure, car):
    config = configure(f"agent=pursuit env/car={car} episodes=5 suite=mirrored")
    means = Evaluator(config, config.chosen_suites()[0]).score({}).means()
    assert (means["success"], means["cones"]) == (1, 0) and means["speed_kmh"] > 44


def test_pursuit_drives_an_open_track_from_start_to_finish(cli, shared):
    track = shared / "tracks/samples/pacsim/acceleration.yaml"
    cli(f"agent=pursuit suite=test env.tracks.validation={track} env.tracks.test={track}")
    result = cli("eval runs record=true episodes=1")
    assert result.summary["suites"]["test"]["success"] == 1
    assert result.table("steps.csv")["x"].iloc[-1] == pytest.approx(75, abs=1.5)


def test_training_retries_the_place_of_a_crash():
    env, flat_out = started("env.training.retries=2 +aug=mirror"), np.array([[0.0, 1.0]])
    starts, lengths = [], []
    while len(starts) < 3:
        if env.step(flat_out)[4]["_final_obs"][0]:
            lengths.append(env.steps)
            starts.append(env.cars[["is_retry", "station", "handedness"]].item())
            crash = env.crashes[["station", "handedness"]].item()
    assert [is_retry for is_retry, *_ in starts] == [1, 1, 0]
    assert env.pop_episode_stats()["train/length"] == lengths[0]  # the curves leave retries out
    for _, station, handedness in starts[:2]:
        assert 29 <= (crash[0] - station) % len(TRACK.centreline) <= 77  # 15 to 38 m before
        assert handedness == crash[1]


def test_no_scored_lap_starts_just_before_a_cone(configure, shared):
    config = configure(f"agent=pursuit env.tracks.test={shared / 'tracks/pacsim/FSCZ24.yaml'}")
    assert Evaluator(config, config.chosen_suites()[0]).score({}).means()["cones"] == 0


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_as_the_original_does(duplicate):
    env, flat_out = started("", 3), np.tile([0.1, 1.0], (3, 1))
    env.step(flat_out)
    twin = duplicate(env)
    for _ in range(100):
        np.testing.assert_equal(twin.step(flat_out)[:4], env.step(flat_out)[:4])
