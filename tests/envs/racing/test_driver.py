import runpy
import subprocess
import sys
from collections import deque
from pathlib import Path
from types import SimpleNamespace as Message

import numpy as np
import pytest

import rlexp
from rlexp.core.errors import InputError
from rlexp.envs.racing.driver import Driver, Motion
from rlexp.envs.racing.integrator import actuate
from rlexp.envs.racing.state import car_dtype
from rlexp.envs.racing.tracks.sets import load_tracks
from rlexp.experiment.saved_agent import SavedAgent

ROOT = Path(__file__).parents[3]
TRACK = load_tracks("builtin")[0]


def visible(place, yaw, half_view_deg):
    """In the simulator's order, which decides how a doubled cone is merged."""
    groups = {"blue": TRACK.left, "yellow": TRACK.right, "orange": TRACK.orange}
    for x, y, colour in sorted((x, y, name) for name in groups for x, y in groups[name]):
        cone = (complex(x, y) - place) * np.exp(-1j * yaw)
        if abs(cone) <= 15 and abs(np.angle(cone, deg=True)) <= half_view_deg:
            yield cone.real, cone.imag, colour


@pytest.mark.parametrize("line", ["env.frame_stack=2", "env/obs=nearest"])
def test_the_driver_observes_as_the_simulator_does(line):
    line += f" env.tracks.train={TRACK.name} env.sensor.noise=false"
    env = rlexp.make_vec("fsracing", 1, line.split())
    env.reset(seed=0)
    pursuit, car = env.baseline("pursuit"), env.cars[0]
    driver = Driver(env.task, pursuit)
    for _ in range(150):
        velocity, state = car["speed_mps"] * np.exp(1j * car["slip_rad"]), env.snapshot()
        others = (
            car[k] for k in ("yaw_rate_radps", "steering_rad", "forward_mps2", "lateral_mps2")
        )
        cones = visible(complex(state["x"][0], state["y"][0]), car["yaw_rad"], 90)
        command = driver.step(cones, Motion(velocity.real, velocity.imag, *others))
        np.testing.assert_allclose(driver.obs, env.obs[0], atol=0.03)
        env.step(np.array([command[:2]]))
    with pytest.raises(InputError, match="Did you mean yellow"):
        driver.step([(1, 1, "yelow")], Motion(0, 0, 0, 0, 0, 0))


def test_an_exported_driver_needs_no_torch(cli):
    run = cli(
        "agent=ppo train.steps=1000 episodes=1 suite=test env.tracks.validation=builtin"
    ).folder
    cli("export out=policy.onnx", run)
    script = (
        "import sys; from rlexp.envs.racing.driver import Driver, Motion;"
        "driver = Driver.from_onnx('policy.onnx');"
        "command = driver.step([(3, 2, 'blue')], Motion(5, 0, 0, 0, 0, 0));"
        "print(abs(command.steering) <= 1, 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True False\n"


def detection(x, y, colour):
    classes = np.eye(7)[{"blue": 2, "yellow": 3, "orange": 5}[colour]]
    return Message(
        pose=Message(pose=Message(position=Message(x=x, y=y))), class_probabilities=classes
    )


def test_the_bridge_laps_in_a_closed_loop_of_pacsim_messages():
    """The mock applies PacSim's own ratios, delays and sensor to our dynamic car."""
    node = runpy.run_path(str(ROOT / "scripts/pacsim_node.py"))
    saved = ROOT / "tests/stored/pacsim"
    task = SavedAgent.open(saved).config.env
    bridge = node["Bridge"](Driver(task, rlexp.load_agent(saved)))
    model, car = task.car, np.zeros(1, car_dtype()).view(np.recarray)[0]
    car["x_m"], car["y_m"], car["yaw_rad"] = TRACK.start
    car["mass_kg"], car["friction"], car["drag_kg_per_m"] = 178, 1.6, 0.78
    assert model.tick_s == 0.005 and bridge.setpoints(0.0) is None

    scans, sent, places = deque(), [(0.0, 0.0)] * 10, []
    for k in range(6000):
        now_s, place = 100 + k * 0.005, complex(car["x_m"], car["y_m"])
        if k % 20 == 0:
            stamp = Message(sec=int(now_s), nanosec=round(now_s % 1 * 1e9))
            cones = [detection(*cone) for cone in visible(place, car["yaw_rad"], 60)]
            scans.append((k + 40, Message(header=Message(stamp=stamp), detections=cones)))
        if scans[0][0] == k:
            bridge.latest["perception/livox_front/landmarks"] = scans.popleft()[1]
        if k % 8 == 0:
            velocity = car["speed_mps"] * np.exp(1j * car["slip_rad"])
            linear, angular = (
                Message(x=velocity.real, y=velocity.imag),
                Message(z=car["yaw_rate_radps"]),
            )
            felt = Message(x=car["forward_mps2"], y=car["lateral_mps2"])
            bridge.latest["velocity"] = Message(
                twist=Message(twist=Message(linear=linear, angular=angular))
            )
            bridge.latest["imu/cog_imu"] = Message(linear_acceleration=felt)
            bridge.latest["steeringFront"] = Message(value=car["steering_rad"] / 0.2297)
            setpoints = bridge.setpoints(now_s)
            places.append(place)
        sent.append(setpoints)
        force_n = 4 * 12.23 * sent[-5][1] / 0.206
        pedal = force_n / (model.drive_n if force_n > 0 else model.brake_n)
        model.tick(car, actuate(model, car, 0.2297 * sent[-11][0] / model.lock_rad, pedal))

    distances_m = abs(np.array(places)[:, None] - TRACK.centreline @ [1, 1j])
    laps = np.unwrap(distances_m.argmin(axis=1) / len(TRACK.centreline), period=1)
    assert laps[-1] - laps[0] > 1 and distances_m.min(axis=1).max() < TRACK.widths_m.max() / 2
    assert min(torque for _, torque in sent) < -1  # it brakes
