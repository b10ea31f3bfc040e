import importlib.metadata
import re
import runpy
import sys
import tomllib
from collections import deque
from pathlib import Path
from subprocess import check_output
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
STORED = ROOT / "tests/stored/pacsim"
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


def test_an_exported_driver_needs_only_what_its_own_package_installs(cli):
    assert "not for a car" not in cli("export out=policy.onnx", STORED).out
    script = (
        "import sys; from rlexp.envs.racing.driver import Driver, Motion;"
        "driver = Driver.from_onnx('policy.onnx', 'autocross', speed_cap_mps=3);"
        "command = driver.step([(3, 2, 'blue'), (3, -2, 'yellow')], Motion(5, 0, 0, 0, 0, 0));"
        "print(command.state, command.pedal < 0, *sys.modules)"
    )
    state, is_capped, *modules = check_output([sys.executable, "-c", script], text=True).split()
    assert (state, is_capped) == ("driving", "True")

    package, whole = (
        tomllib.loads((ROOT / f"{k}pyproject.toml").read_text()) for k in ("driver/", "")
    )
    own, full = (
        {re.match(r"[\w-]+", d)[0] for d in p["project"]["dependencies"]} for p in (package, whole)
    )
    owners = importlib.metadata.packages_distributions()
    loaded = {owner.lower() for name in modules for owner in owners.get(name, ())}
    assert loaded & (full - own) <= {"llvmlite", "scipy"}  # Numba's need, and its option
    folders = package["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"].values()
    shipped = tuple(folder.removesuffix("/__init__.py").replace("/", ".") for folder in folders)
    for name in (name for name in modules if name.startswith("rlexp.")):
        assert name in shipped or name.startswith(("rlexp.core.", "rlexp.envs.racing.")), name

    with pytest.raises(InputError, match="event"):
        Driver.from_onnx("policy.onnx", "endurance")


def test_the_export_of_a_kinematic_car_says_that_it_is_not_for_a_car(cli):
    run = cli("agent=ppo train.steps=600 episodes=1 suite=validation").folder
    assert re.search(r"not for a car.*\+experiment=onboard", cli("export", run).out, re.DOTALL)


def detection(x, y, colour):
    classes = np.eye(7)[{"blue": 2, "yellow": 3, "orange": 5}[colour]]
    return Message(
        pose=Message(pose=Message(position=Message(x=x, y=y))), class_probabilities=classes
    )


def test_the_bridge_laps_in_a_closed_loop_of_pacsim_messages():
    """The mock applies PacSim's own ratios, delays and sensor to our dynamic car."""
    node = runpy.run_path(str(ROOT / "scripts/pacsim_node.py"))
    task = SavedAgent.open(STORED).config.env.model_copy(update={"event": "autocross"})
    bridge = node["Bridge"](Driver(task, rlexp.load_agent(STORED)))
    model, car = task.car, np.zeros(1, car_dtype()).view(np.recarray)[0]
    car["x_m"], car["y_m"], car["yaw_rad"] = TRACK.start
    car["mass_kg"], car["friction"], car["drag_kg_per_m"] = 178, 1.6, 0.78
    assert model.tick_s == 0.005 and bridge.setpoints(0.0) is None

    scans, sent, places = deque(), [(0.0, 0.0)] * 10, []
    for k in range(7000):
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
    assert bridge.state == "finished" and car["speed_mps"] < 0.05


@pytest.mark.parametrize("fault", ["silent_imu", "broken_message"])
def test_the_bridge_brakes_on_any_error(fault):
    node = runpy.run_path(str(ROOT / "scripts/pacsim_node.py"))
    bridge = node["Bridge"](Driver(SavedAgent.open(STORED).config.env, lambda obs: [[0.0, 1.0]]))
    zero, torques = Message(x=0, y=0, z=0), []
    for k in range(20):
        twist = Message(twist=Message(twist=Message(linear=zero, angular=zero)))
        stamp = Message(sec=0, nanosec=k * 40_000_000)
        lane = [detection(4, 2, "blue"), detection(4, -2, "yellow")]
        bridge.latest |= {"velocity": twist, "steeringFront": Message(value=0)}
        scan = Message(header=Message(stamp=stamp), detections=lane)
        bridge.latest[node["PERCEPTION_TOPIC"]] = (
            "?" if (k, fault) == (10, "broken_message") else scan
        )
        if k < 10 or fault != "silent_imu":
            bridge.latest["imu/cog_imu"] = Message(linear_acceleration=zero)
        torques.append(bridge.setpoints(0.04 * k).motor_torque_nm)
    assert min(torques[:10]) > 0 > max(torques[13:])
    assert bridge.state == {"silent_imu": "bad_input", "broken_message": "error"}[fault]
