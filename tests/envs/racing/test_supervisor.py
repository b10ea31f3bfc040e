"""The driver on a car, lidar and referee that share no code with the simulator.

Its policy is one that 0.1.0 trained, which knows nothing of stopping or of faults.
"""

import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rlexp
from rlexp.envs.racing.driver import Driver, Motion
from rlexp.envs.racing.event_tracks import event_tracks
from rlexp.envs.racing.settings import DriverSettings
from rlexp.envs.racing.tracks.sets import load_tracks
from rlexp.experiment.saved_agent import SavedAgent

ROOT = Path(__file__).parents[3]
STORED = ROOT / "tests/stored/pacsim"
Car, drive = map(runpy.run_path(str(ROOT / "scripts/benchmark/rig.py")).get, ("Car", "drive"))
TRACK = load_tracks("circuit_04")[0]  # a short one
(STRAIGHT,), (SKIDPAD,) = (event_tracks(event, "builtin") for event in ("acceleration", "skidpad"))
LANE, AT_REST = [(4.0, 1.7, "blue"), (4.0, -1.7, "yellow")], Motion(0, 0, 0, 0, 0, 0)


@pytest.fixture(scope="module")
def driver_for():
    task, policy = SavedAgent.open(STORED).config.env, rlexp.load_agent(STORED)

    def flat_out(obs):
        return np.column_stack([policy(obs)[:, 0], [1.0]])

    def make(event="lap", is_flat_out=False, **options):
        changes = {"event": event, "driver": DriverSettings(**options)}
        return Driver(task.model_copy(update=changes), flat_out if is_flat_out else policy)

    return make


@pytest.fixture(scope="module")
def recorded(driver_for):
    """The inputs and the commands of an autocross."""
    inputs = []
    run = drive(
        driver_for("autocross").step, TRACK, Car(), spoil=lambda _, i: inputs.append(i) or i
    )
    return inputs, run.commands


def with_motion(inputs, **changes):
    return inputs._replace(motion=inputs.motion._replace(**changes))


@pytest.mark.parametrize(
    "cones", [None, [], LANE[:1], [(4, 1.7, "yellow"), (4, -1.7, "blue")], [(-4, 2, "blue")] * 2]
)
def test_it_stays_put_until_it_sees_a_lane(driver_for, cones):
    driver = driver_for()
    for _ in range(80):
        command = driver.step(cones, AT_REST)
        assert command.state == "waiting" and command.force_n < 0 == command.speed_mps
    driver.reset()
    assert driver.step(LANE, AT_REST).force_n > 0


def frozen():
    first = []

    def repeat(inputs):
        first.extend([inputs.cones] if inputs.cones else [])
        return inputs._replace(cones=first[0] if inputs.cones else None)

    return repeat


@pytest.mark.parametrize(
    ("fault", "state"),
    [
        (lambda inputs: inputs._replace(cones=None), "no_scans"),
        (lambda inputs: inputs._replace(cones=[]), "no_cones"),
        (lambda inputs: inputs._replace(cones=[(np.nan, 1, "blue")]), "no_cones"),
        (lambda inputs: inputs._replace(age_s=1e9), "stale_scan"),
        (lambda inputs: inputs._replace(age_s=-5), "stale_scan"),
        (frozen(), "stale_scan"),
        (lambda inputs: inputs._replace(dt_s=0.5), "slow_loop"),
        (lambda inputs: with_motion(inputs, yaw_rate_radps=np.nan), "bad_input"),
        (lambda inputs: with_motion(inputs, steering_rad=12), "bad_input"),  # in degrees
    ],
)
def test_a_fault_at_15_mps_stops_the_car_within_25_m_for_good(driver_for, fault, state):
    def spoil(time_s, inputs):
        return fault(inputs) if 2.6 <= time_s < 5.6 else inputs

    run = drive(
        driver_for(is_flat_out=True, speed_cap_mps=16).step, STRAIGHT, Car(), limit_s=7, spoil=spoil
    )
    at = round(2.6 / 0.04)
    assert run.speeds_mps[at] > 14.9 and max(run.speeds_mps) < 16
    assert run.speeds_mps[-1] < 0.01 and abs(run.places[-1] - run.places[at - 3]) < 25
    assert state in {command.state for command in run.commands[at:]}
    assert run.commands[-1].force_n < 0


def test_a_speed_reading_that_sticks_at_zero_cannot_run_the_car_away(driver_for):
    def spoil(_, inputs):
        return with_motion(inputs, forward_mps=0)

    run = drive(driver_for().step, STRAIGHT, Car(), limit_s=6, spoil=spoil)
    assert "motion_disagrees" in {command.state for command in run.commands}
    assert max(run.speeds_mps) < 21  # of the 28 that it could reach


@pytest.mark.parametrize(
    "sample",
    [{"lateral_mps2": 40}, {"yaw_rate_radps": 6}, {"forward_mps": 35}, {"forward_mps": np.nan}],
)
def test_one_bad_sample_has_no_lasting_effect(driver_for, recorded, sample):
    driver, (inputs, commands) = driver_for("autocross"), recorded
    spoilt = [*inputs[:25], with_motion(inputs[25], **sample), *inputs[26:]]
    replayed = [driver.step(*given) for given in spoilt]
    differences = abs(np.array([c[:2] for c in replayed]) - [c[:2] for c in commands])
    assert np.median(differences[75:]) < 0.02 and replayed[-1].state == "finished"


@pytest.mark.parametrize(("loop_s", "speed_lag_s"), [(0.01, 0), (0.05, 0), (0.1, 0), (0.04, 0.2)])
def test_any_loop_rate_or_a_speed_command_gives_a_valid_autocross(driver_for, loop_s, speed_lag_s):
    run = drive(driver_for("autocross").step, TRACK, Car(speed_lag_s=speed_lag_s), loop_s=loop_s)
    assert run.is_valid(1) and len(run.hit) <= 1 and run.commands[-1].laps == 1


def test_it_counts_ten_laps_on_biased_odometry(driver_for):
    def spoil(_, inputs):
        forward_mps, _, yaw_rate_radps, *_ = inputs.motion
        return with_motion(
            inputs, forward_mps=0.9 * forward_mps, yaw_rate_radps=yaw_rate_radps + 0.02
        )

    run = drive(driver_for("trackdrive").step, TRACK, Car(), limit_s=300, spoil=spoil)
    assert run.is_valid(10) and len(run.hit) < 10


def test_acceleration_is_flat_out_and_ends_in_the_lane(driver_for):
    run = drive(driver_for("acceleration").step, STRAIGHT, Car())
    places = np.array(run.places)
    assert {c.pedal for c, x in zip(run.commands, places.real, strict=True) if 0 < x < 75} == {1}
    assert run.commands[-1].state == "finished" and not run.hit and 75 < places[-1].real < 145


def test_skidpad_goes_twice_right_then_twice_left_and_out(driver_for):
    run = drive(driver_for("skidpad").step, SKIDPAD, Car())
    places = np.array(run.places)
    crossings = np.flatnonzero((places.real[:-1] < 0) & (places.real[1:] >= 0))
    assert [np.sign(places[k : k + 60].imag.mean()) for k in crossings[:4]] == [-1, -1, 1, 1]
    assert len(crossings) == 5 and not run.hit and 10.2 < places[-1].real < 19
    limit_mps = np.sqrt(1.6 * 9.81 / (1 / 9.125 - 1.6 * 2.625 / 178))  # all grip and downforce
    assert 1 < 0.04 * np.diff(crossings)[[1, 3]].mean() / (2 * np.pi * 9.125 / limit_mps) < 1.2


@given(
    st.lists(st.tuples(st.lists(st.floats(), min_size=10, max_size=10), st.booleans()), max_size=8)
)
def test_whatever_it_is_given_its_command_is_within_bounds(driver_for, steps):
    driver = driver_for("skidpad")
    for (*motion, x, y, age_s, dt_s), is_sane in steps:
        inputs = ([*LANE, (x, y, "unknown")], Motion(*motion), age_s, dt_s)
        command = driver.step(*((LANE, AT_REST) if is_sane else inputs))
        assert max(map(abs, command[:2])) <= 1 and np.isfinite(command[:5]).all()
