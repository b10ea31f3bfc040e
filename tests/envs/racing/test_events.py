"""Events, telemetry and a team's own car in the simulator, against plain NumPy and formulas."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rlexp
from rlexp.core.archive import load_tree
from rlexp.core.errors import InputError
from rlexp.envs.racing.mismatch import ROBUSTNESS
from rlexp.envs.racing.perception import COLOUR, ORANGE, X, Y
from rlexp.envs.racing.tracks.sets import load_tracks
from rlexp.experiment.evaluation import Evaluator

STORED = Path(__file__).parents[2] / "stored/pacsim"
TRACK = load_tracks("builtin")[0]
EXACT = "env.sensor.noise=false env.randomisation.enabled=false env.training.start_anywhere=false"
SLOW_CAR = "env.car.steering_rate_radps=1 env.steering_delay_s=0.08 env.car.driven=rear"
TALL_CAR = "env/car=dynamic env.car.centre_height_m=0.3"


@pytest.fixture
def score(configure):
    def run(line, recorded=0):
        config = configure(f"agent=pursuit suite=test {line}")
        outcome = Evaluator(config, config.chosen_suites()[0]).score({}, recorded_episodes=recorded)
        return pd.DataFrame(outcome.episodes), pd.DataFrame(outcome.steps)

    return run


def started(line, count=1):
    env = rlexp.make_vec("fsracing", count, f"env.tracks.train={TRACK.name} {EXACT} {line}".split())
    env.reset(seed=0)
    return env


def crossings_s(steps, place, heading):
    local = ((steps["x"] + 1j * steps["y"] - place) / heading).to_numpy()
    at = np.flatnonzero((local.real[:-1] < 0) & (local.real[1:] >= 0) & (abs(local.imag[1:]) < 3))
    return 0.04 * (at - local.real[at] / (local.real[at + 1] - local.real[at]))


@pytest.mark.parametrize(("event", "laps"), [("autocross", 1), ("trackdrive", 10)])
def test_laps_are_timed_from_gate_to_gate_between_two_standstills(score, event, laps):
    episodes, steps = score(f"env.event={event} env.tracks.test={TRACK.name} episodes=1", 1)
    gate, after = (TRACK.centreline @ [1, 1j])[round(TRACK.gate_m / 0.5) :][:2]
    times_s = crossings_s(steps, gate, (after - gate) / abs(after - gate))
    assert len(times_s) == laps + 1 and episodes["success"].all()
    assert episodes["penalised_time_s"][0] == pytest.approx(times_s[-1] - times_s[0], abs=0.03)
    assert episodes["lap_time_s"][0] == pytest.approx(np.diff(times_s).mean(), abs=0.03)
    first, last = steps.iloc[0], steps.iloc[-1]
    assert (
        first["speed"] == 0 and last["speed"] < 0.1 and abs(complex(*last[["x", "y"]]) - gate) < 30
    )


def test_acceleration_and_skidpad_are_timed_as_the_rules_say(score):
    episodes, steps = score("env.event=acceleration episodes=1", 1)
    (time_s,) = crossings_s(steps, 75, 1) - crossings_s(steps, 0, 1)
    assert episodes["lap_time_s"][0] == pytest.approx(time_s, abs=0.005)
    episodes, steps = score("env.event=skidpad env/car=dynamic env.car.width_m=3 episodes=1", 1)
    time_s, cones = np.diff(crossings_s(steps, 0, 1))[[1, 3]].mean(), episodes["cones"][0]
    assert cones > 0 and episodes["penalised_time_s"][0] == pytest.approx(
        time_s + 0.2 * cones, abs=0.01
    )


def test_a_car_that_cannot_stop_is_disqualified_but_loses_only_10_s_in_trackdrive(configure):
    for event, failure, penalty_s in (("autocross", "no_stop", np.nan), ("trackdrive", "", 10)):
        config = configure(f"agent=pursuit env.event={event} env.tracks.test={TRACK.name}")
        evaluator = Evaluator(config, config.chosen_suites()[0].with_episodes(1))
        evaluator.env.plan = None  # no supervisor
        (row,) = evaluator.score({}).rows()
        laps_s = row["lap_time_s"] * (10 if event == "trackdrive" else 1)
        assert row["failure"] == failure
        assert row["penalised_time_s"] - laps_s == pytest.approx(penalty_s, abs=1e-3, nan_ok=True)


def test_telemetry_can_be_recomputed_from_the_recorded_steps(score):
    episodes, steps = score(
        f"epsilon=0.25 env.car.width_m=0.3 episodes=24 env.tracks.test={TRACK.name}", 24
    )
    line, checked = TRACK.centreline @ [1, 1j], 0
    tangents = np.roll(line, -1) - np.roll(line, 1)
    for row, (_, own) in zip(episodes.itertuples(), steps.groupby("episode"), strict=True):
        places = (own["x"] + 1j * own["y"]).to_numpy()
        corners = np.outer(
            np.exp(1j * own["yaw"]), [0.75 + 0.6j, 0.75 - 0.6j, -0.75 + 0.6j, -0.75 - 0.6j]
        )
        at = abs(places[:, None] - line).argmin(axis=1)[:, None]
        aside_m = ((places[:, None] + corners - line[at]) * abs(tangents[at]) / tangents[at]).imag
        is_outside = (abs(aside_m) > TRACK.widths_m[at] / 2).all(axis=1)
        assert row.off_course == (np.diff(is_outside.astype(int)) == 1).sum()
        assert (row.failure == "") == row.success
        assert row.clean == (row.success and not row.cones and not row.off_course)
        if row.success:
            checked += row.off_course
            assert row.penalised_time_s == pytest.approx(
                row.lap_time_s + 2 * row.cones + 10 * row.off_course
            )
    assert checked > 0 and len(set(episodes["failure"])) > 1


@pytest.mark.parametrize(("swing_deg", "reversals"), [(0.4, 0), (0.6, 9)])
def test_only_reversals_over_half_a_degree_count(swing_deg, reversals):
    env = started("")
    for k in range(20):
        env.step(np.array([[np.radians(swing_deg) / 0.4 * (k // 2 % 2 == 0), -1.0]]))
    assert env.cars["reversals"][0] == reversals


def test_the_sensor_sees_from_its_own_place_and_colours_only_nearby():
    env = started("env.obs.memory_s=0 env.sensor.ahead_m=1.5 env.sensor.colour_range_m=8")
    shown = env.cone_memories["cones"][0, :, : env.cone_memories["count"][0]]
    x, y, yaw = TRACK.start
    truth = (TRACK.cones @ [1, 1j] - complex(x, y)) * np.exp(-1j * yaw)
    expected = truth[(abs(truth - 1.5) <= 15) & (truth.real >= 1.5)]
    np.testing.assert_allclose(np.sort(shown[X] + 1j * shown[Y]), np.sort(expected), atol=1e-4)
    is_far = abs(shown[X] - 1.5 + 1j * shown[Y]) > 8
    assert is_far.any() and (shown[COLOUR, is_far] == ORANGE).all() and {0, 1} < set(shown[COLOUR])


@pytest.mark.parametrize("car", ["grip", "dynamic"])
def test_a_rear_driven_car_launches_with_the_rear_axles_grip(car):
    line = f"env/car={car} env.car.driven=rear env.car.drive_n=5000 env.car.rear_axle_m=0.6"
    env = started(line)
    env.step(np.array([[0.0, 1.0]]))
    model = env.task.car
    rear_share = model.front_axle_m / (model.front_axle_m + 0.6)
    expected = model.friction * 9.81 * rear_share - model.rolling_n / model.mass_kg
    assert env.cars["forward_mps2"][0] == pytest.approx(expected, rel=0.01)


def test_load_transfer_raises_a_rear_driven_cars_launch():
    env = started(
        "env/car=dynamic env.car.driven=rear env.car.drive_n=5000 env.car.centre_height_m=0.25"
    )
    for _ in range(2):
        env.step(np.array([[0.0, 1.0]]))
    expected = (1.6 * 9.81 / 2 - 200 / 178) / (
        1 - 1.6 * 0.25 / 1.44
    )  # m a = μ (m g / 2 + m a h / L)
    assert env.cars["forward_mps2"][0] == pytest.approx(expected, rel=0.01)


def test_a_speed_command_is_approached_with_its_lag():
    env = started("env.car.command=speed env.car.speed_lag_s=0.1")
    env.step(np.array([[0.0, 0.5]]))
    wanted_mps = 0.5 * 3000 / 250 * 0.1
    assert env.cars["speed_mps"][0] == pytest.approx(
        wanted_mps * (1 - (1 - 0.02 / 0.1) ** 2), rel=1e-3
    )


def test_the_cones_calibrate_the_odometry():
    env = started(
        "env.mismatch.speed_reading=-0.1 env.mismatch.yaw_rate_bias_radps=0.03 "
        "env.sensor.noise=true env.sensor.range_noise_m=0.03"
    )
    pursuit = env.baseline("pursuit")
    for _ in range(380):
        env.step(pursuit(env.obs))
    assert env.odometries["speed_correction"]["applied"][0] == pytest.approx(1 / 0.9 - 1, abs=0.01)
    assert env.odometries["yaw_rate_correction"]["applied"][0] == pytest.approx(-0.03, abs=0.004)


def test_half_the_training_episodes_draw_each_mismatch():
    env = started("env.training_mismatch.mass=[0.1,0.3] env.mismatch.body_m=0.4", 2000)
    added = env.cars["mass_kg"] / 250 - 1
    drawn = added[added != 0]
    assert len(drawn) / 2000 == pytest.approx(0.5, abs=0.04)
    assert np.percentile(drawn, [0, 50, 100]) == pytest.approx([0.1, 0.2, 0.3], abs=0.01)
    assert env.cars["hit_half_width_m"] == pytest.approx(0.85 + 0.2)


@pytest.mark.parametrize("car", ["grip", "dynamic"])
def test_pursuit_is_clean_on_a_car_with_slow_and_late_steering(score, car):
    episodes, _ = score(
        f"env/car={car} {SLOW_CAR} episodes=4 env.tracks.test=[circuit_01,circuit_02]"
    )
    assert episodes["clean"].all() and episodes["speed_kmh"].mean() > 33


def test_robustness_is_one_table_and_a_map_of_the_failures(cli):
    result = cli(f"eval suite=robustness episodes=3 out=now env.tracks.test={TRACK.name}", STORED)
    assert all(change in result.out for change in ROBUSTNESS)
    episodes = result.table("episodes.csv")
    lap_s = episodes.groupby("case")["lap_time_s"].mean()
    assert lap_s["grip 30% lower"] > lap_s["no change"]
    (sketch,) = load_tree(result.folder / "sketches.npz")["robustness"]
    marks = sum(len(layer["data"]) for layer in sketch["layers"] if "label" in layer)
    assert marks == episodes["failure"].notna().sum() > 0


def test_a_longer_sensor_shows_a_policy_no_more_than_the_driver_would(cli):
    line = "eval suite=test episodes=2 out=now env.sensor.range_m=40"
    assert cli(line, STORED).summary["suites"]["test"]["success"] >= 0.9


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("env.event=endurance", "trackdrive"),
        ("env.event=skidpad env.tracks.test=circuit_01", "fixed layout"),
        ("env.event=acceleration env.tracks.test=circuit_01", "needs a straight"),
        ("env.event=skidpad env/obs=nearest", "env/obs=grid"),
        ("env.mismatch.rear_grip=0.1", "env/car=dynamic"),
        ("env.mismatch.speed_lag=0.3", "Add env.car.command=speed"),
        ("env.car.speed_lag_s=0.3", "Add env.car.command=speed"),
        ("env.car.driven=rear env.mismatch.rear_drive=0.3", "rear-driven already"),
        (f"{TALL_CAR} env.mismatch.centre_height_m=0.1", "a greater height"),
        ("env.car.front_axle_m=800", "in metres"),
        ("env/car=dynamic env.car.drive_n=150", "in newtons"),
        ("env.sensor.field_of_view_deg=2.1", "in degrees"),
        ("env.sensor.rate_hz=20", "Use env.sensor_rate_hz"),
        ("env.obs.orange=false", "env/obs=nearest"),
        ("env.obs.kind=nearest env.obs.ahead_m=[0,9]", "env/obs=grid"),
        ("env.training_mismatch.rear_grip=[0,1]", "env/car=dynamic"),
        ("env.training_mismatch.mas=[0,1]", "Did you mean mass"),
        ("env.training_mismatch.mass=[1,0]", "lower end first"),
        ("env.training_mismatch.steering_delay_s=[0,5]", "steering_delay_s"),
        ("agent=ppo agent.teacher=persuit", "Did you mean pursuit"),
    ],
)
def test_what_cannot_be_honoured_is_refused(cli, no_training, line, words):
    result = cli(line)
    assert result.code == 2 and words in result.err


def test_robustness_has_no_case_that_leaves_the_car_as_it_is(configure):
    for line, left_out in (("env/car=dynamic", set()), (TALL_CAR, {"centre of mass 25 cm high"})):
        (suite,) = configure(f"{line} suite=robustness").chosen_suites()
        assert ROBUSTNESS.keys() - set(suite.cases) == left_out


@pytest.mark.parametrize(
    "override", ["env.training_mismatch.mass=[0,1]", "env.tracks={train:circuit_01}"]
)
def test_eval_refuses_a_key_of_training(cli, no_training, override):
    result = cli("eval out=now", STORED, override)
    assert result.code == 2 and "shapes only training" in result.err


@pytest.mark.parametrize("override", ["env.event=skidpad", "env.tracks.test=circuit_01", "seed=1"])
def test_an_environment_refuses_a_key_of_a_run(override):
    with pytest.raises(InputError, match=override):
        rlexp.make_env("fsracing", [override])


def test_an_export_warns_of_a_policy_that_fails_its_test(configure):
    notes = configure("env/car=dynamic").env.export_notes
    assert "only 50%" in notes({"test": {"success": 0.5}})[0]
    assert notes({"test": {"success": 1.0}}) == []
