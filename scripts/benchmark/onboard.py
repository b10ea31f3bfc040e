"""`+experiment=onboard`, exported and driven on the independent car of rig.py."""

from collections.abc import Callable
from dataclasses import replace
from statistics import mean

import numpy as np
from rig import Car, Inputs, Run, drive
from timing import Table, rlexp

from rlexp.envs.racing.driver import Driver
from rlexp.envs.racing.tracks.sets import load_tracks

Spoil = Callable[[float, Inputs], Inputs]
TEAM_CAR = Car(230, 1.6, True, 0.25, 1.0, 0.08, lidar_ahead_m=1.4, colour_range_m=8)
TEAM_KEYS = (
    "env.car.mass_kg=230 env.car.yaw_inertia_kgm2=143 env.car.driven=rear "
    "env.car.steering_rate_radps=1 env.steering_delay_s=0.08 "
    "env.sensor.ahead_m=1.4 env.sensor.colour_range_m=8"
)
_RNG = np.random.default_rng(0)


def onboard(seeds: range) -> Table:
    files: dict[str, list[str]] = {"": [], TEAM_KEYS: []}
    for keys, own in files.items():
        for seed in seeds:
            folder = rlexp(f"+experiment=onboard {keys} seed={seed}").folder
            rlexp(f"export {folder}")
            own.append(str(folder / "policy.onnx"))
    return table_of(*files.values())


def table_of(pacsim_files: list[str], team_files: list[str]) -> Table:
    """A row for each condition, and four columns for each of the two cars."""
    rows: dict[str, list[str]] = {}
    for car, files in ((Car(), pacsim_files), (TEAM_CAR, team_files)):
        for name, (changed, options) in conditions(car).items():
            drivers = [Driver.from_onnx(file, "autocross") for file in files]
            found = [run for driver in drivers for run in runs(driver, changed, **options)]
            rows.setdefault(name, []).extend(cells(found, 1))
        drivers = [Driver.from_onnx(file, "trackdrive") for file in files]
        found = [run for driver in drivers for run in runs(driver, car, limit_s=500)]
        rows.setdefault("Trackdrive", []).extend(cells(found, 10))
    columns = ["Cones a lap", "Lap (s)", "Reversals (1/s)"]
    header = ["Condition", "PacSim's car: valid", *columns, "Team's car: valid", *columns]
    return [header, *([name, *row] for name, row in rows.items())]


def _reads_low(_: float, inputs: Inputs) -> Inputs:
    motion = inputs.motion
    return inputs._replace(motion=motion._replace(forward_mps=0.9 * motion.forward_mps))


def _is_noisy(_: float, inputs: Inputs) -> Inputs:
    forward, lateral = inputs.motion[4:] + _RNG.normal(0, 2, 2)
    return inputs._replace(
        motion=inputs.motion._replace(forward_mps2=forward, lateral_mps2=lateral)
    )


def _spikes(time_s: float, inputs: Inputs) -> Inputs:
    is_now = 2 <= time_s < 2 + inputs.dt_s - 1e-6
    return inputs._replace(motion=inputs.motion._replace(lateral_mps2=40)) if is_now else inputs


def conditions(car: Car) -> dict[str, tuple[Car, dict]]:
    rate_radps = min(car.steering_rate_radps, 3.0) * 2 / 3
    return {
        "No change": (car, {}),
        "Steering 80 ms later": (replace(car, steering_delay_s=car.steering_delay_s + 0.08), {}),
        "Steering a third slower": (replace(car, steering_rate_radps=rate_radps), {}),
        "Grip 30% lower": (replace(car, grip=0.7 * car.grip), {}),
        "Mass 30% higher": (replace(car, mass_kg=1.3 * car.mass_kg), {}),
        "Speed read 10% low": (car, {"spoil": _reads_low}),
        "IMU noise of 2 m/s²": (car, {"spoil": _is_noisy}),
        "One spike of 40 m/s²": (car, {"spoil": _spikes}),
        "A loop at 10 Hz": (car, {"loop_s": 0.1}),
        "A loop at 100 Hz": (car, {"loop_s": 0.01}),
        "A speed command": (replace(car, speed_lag_s=0.2), {}),
    }


def runs(driver: Driver, car: Car, tracks: str = "competition", **options: object) -> list[Run]:
    found = []
    for seed, track in enumerate(load_tracks(tracks)):
        driver.reset()
        found.append(drive(driver.step, track, replace(car), seed=seed, **options))
    return found


def cells(found: list[Run], laps: int) -> list[str]:
    valid = [run for run in found if run.is_valid(laps)]
    laps_s = [(run.gates_s[-1] - run.gates_s[0]) / laps for run in valid]
    return [
        f"{len(valid)} of {len(found)}",
        f"{mean(len(run.hit) for run in found) / laps:.2f}",
        f"{mean(laps_s):.1f}" if valid else "–",
        f"{mean(run.reversals_per_s for run in found):.1f}",
    ]
