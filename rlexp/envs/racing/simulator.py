"""The kernels that start and step a batch of cars."""

import math
from typing import NamedTuple

import numpy as np

from rlexp.core.jit import Record, inner
from rlexp.core.prefetch import prefetch
from rlexp.core.streams import draw_chance, draw_index, draw_uniform
from rlexp.envs.racing import cones
from rlexp.envs.racing.cars.car import HISTORY, STEP_S, Car
from rlexp.envs.racing.compilation import allow_in_kernels
from rlexp.envs.racing.maths import cos_sin
from rlexp.envs.racing.packed_tracks import PackedTracks, follow_centreline
from rlexp.envs.racing.perception import ObservationSpec, perceive
from rlexp.envs.racing.rules import TERMS, Rules, apply_rules, driving_terms, is_out_of_time
from rlexp.envs.racing.settings import PROBES, Sensor

allow_in_kernels(cos_sin)

_SPAWN_TRIES = 8
_RUN_UP_M = (15.0, 38.0)  # from the start of a retry to the crash
_NO_TERMS = np.zeros(1, TERMS)

# Where a car last crashed. Hard corners are rare, so training returns there.
CRASH = np.dtype([("track", "i8"), ("handedness", "f8"), ("station", "i8"), ("retries", "i8")])
# With `probability`, an episode draws a level between the task's and the augmentation's.
_PROBE = np.dtype([("level", "f8"), ("probability", "f8"), ("augmented_level", "f8")])
PROBE_LEVELS = np.dtype([(key, _PROBE) for key in PROBES.values()])


class Randomisation(NamedTuple):
    """The distributions from which each episode's conditions are drawn."""

    mirror_probability: float
    mass: float
    friction: float
    drag: float
    start_offset_m: float
    start_speed_mps: float
    probes: np.ndarray  # one record of PROBE_LEVELS


class World(NamedTuple):
    """All that stays the same from step to step. Settings are held as `as_struct` gives them."""

    tracks: PackedTracks
    model: Car
    sensor: Sensor
    spec: ObservationSpec
    rules: Rules


class Batch(NamedTuple):
    """The state of every car, with a row for each."""

    cars: np.ndarray
    cone_memories: np.ndarray
    crashes: np.ndarray
    cone_status: np.ndarray
    nearby: np.ndarray
    local: np.ndarray  # scratch space for one car's nearby cones, in its own frame
    streams: np.ndarray
    frame: np.ndarray
    terms: np.ndarray  # records of TERMS


@inner
def begin(
    slots: np.ndarray, cases: np.ndarray, randomisation: Randomisation, world: World, batch: Batch
) -> None:
    """Start an episode in each of `slots`, whose cars are all zeros."""
    streams, model, probes = batch.streams, world.model, randomisation.probes[0]
    for i in slots:
        car = batch.cars[i]
        drawn_track = draw_index(streams, i, len(world.tracks.headers))
        car.track = cases[i] if cases[i] >= 0 else drawn_track
        car.handedness = -1.0 if draw_chance(streams, i, randomisation.mirror_probability) else 1.0
        crash = batch.crashes[i]
        if crash.retries > 0:
            crash.retries -= 1
            car.is_retry, car.track, car.handedness = 1, crash.track, crash.handedness
        car.mass_kg = model.mass_kg * _factor(randomisation.mass, streams, i)
        car.drag_kg_per_m = model.drag_kg_per_m * _factor(randomisation.drag, streams, i)
        car.friction = model.friction * _factor(randomisation.friction, streams, i)
        car.friction *= 1 - _level(probes.low_grip, streams, i)
        car.speed_mps = draw_uniform(streams, i, 0.0, randomisation.start_speed_mps)
        car.missing_cones = _level(probes.missing_cones, streams, i)
        car.flicker = _level(probes.flicker, streams, i)
        car.wrong_colours = _level(probes.wrong_colours, streams, i)
        car.false_cones = _level(probes.false_cones, streams, i)
        car.sensor_rate_hz = _level(probes.sensor_rate_hz, streams, i)
        car.sensor_delay_steps = round(_level(probes.sensor_delay_s, streams, i) / STEP_S)
        steering_delay_s = _level(probes.steering_delay_s, streams, i)
        car.steering_delay_ticks = round(steering_delay_s / model.tick_s)
        lag_m = car.sensor_delay_steps * STEP_S * model.top_speed_mps
        car.reach_m = max(world.sensor.range_m + lag_m, 3.0)

        cones.reset(car, world.tracks, batch.cone_status[i], streams, i)
        _spawn(i, randomisation.start_offset_m, world, batch)
        follow_centreline(car, world.tracks)
        car.progress_m = 0.0
        memory = batch.cone_memories[i]
        memory.count, memory.steps, memory.peak_mps2 = 0, 0, 0.0
        _observe(i, world, batch)


@inner
def advance(
    live: np.ndarray, world: World, batch: Batch,
    terminated: np.ndarray, truncated: np.ndarray, success: np.ndarray,
) -> None:  # fmt: skip
    """Finish the step of cars that have moved: cones, rewards, endings and observations."""
    for i in range(len(live)):
        _record_pose(batch.cars[i])
    for i in range(len(live)):
        if not live[i]:
            continue
        _prefetch_car(min(i + 2, len(live) - 1), world.tracks, batch)
        car, nearby = batch.cars[i], batch.nearby[i]
        if cones.is_stale(car):
            cones.gather(car, world.tracks, batch.cone_status[i], world.sensor, nearby)
        pose = car.poses[car.steps % HISTORY]
        cones.to_car_frame(nearby, car.nearby, pose, batch.local)
        proximity = cones.proximity(nearby, car.nearby, batch.local)
        edge, orange = 0, 0
        if proximity >= 1:
            edge, orange = cones.knock_over(nearby, car.nearby, batch.local, batch.cone_status[i])
            if edge + orange > 0:
                cones.gather(car, world.tracks, batch.cone_status[i], world.sensor, nearby)
                cones.to_car_frame(nearby, car.nearby, pose, batch.local)
        car.cones_hit = edge + orange
        car.cones += car.cones_hit

        tangent_x, tangent_y = follow_centreline(car, world.tracks)
        car.heading_cos = pose[2] * tangent_x + pose[3] * tangent_y
        car.heading_sin = pose[3] * tangent_x - pose[2] * tangent_y
        alignment = car.heading_cos * car.speed_mps / world.model.top_speed_mps
        batch.terms[i] = _NO_TERMS[0]
        track, terms = world.tracks.headers[car.track], batch.terms[i]
        terms.cone, terms.orange_cone = edge, orange
        driving_terms(car, track, alignment, proximity, terms)
        over = apply_rules(car, track, world.rules, terms)
        success[i] = terms.lap > 0
        crashed = car.cones_hit > 0 or (over and not success[i])
        if crashed and track.closed and not car.is_retry:
            crash = batch.crashes[i]
            crash.track, crash.handedness = car.track, car.handedness
            crash.station, crash.retries = car.station, world.rules.retries
        terminated[i] = over and (world.rules.finish_is_final or not success[i])
        truncated[i] = not terminated[i] and (over or is_out_of_time(car, track, world.rules))
        _observe(i, world, batch)


@inner
def _factor(spread: float, streams: np.ndarray, i: int) -> float:
    return draw_uniform(streams, i, 1 - spread, 1 + spread)


@inner
def _level(probe: Record, streams: np.ndarray, i: int) -> float:
    augmented = draw_uniform(streams, i, probe.level, probe.augmented_level)
    return augmented if draw_chance(streams, i, probe.probability) else probe.level


@inner
def _spawn(i: int, max_offset_m: float, world: World, batch: Batch) -> None:
    """Put the car where it touches no cone; the last try is the track's own start."""
    car, nearby, tracks = batch.cars[i], batch.nearby[i], world.tracks
    track = tracks.headers[car.track]
    for attempt in range(_SPAWN_TRIES + 1):
        x_m, y_m, yaw_rad, offset_m = 0.0, 0.0, track.start_yaw_rad, 0.0
        car.station = 0
        if attempt < _SPAWN_TRIES:
            offset_m = draw_uniform(batch.streams, i, -max_offset_m, max_offset_m)
            if car.is_retry or (world.rules.start_anywhere and track.closed):
                car.station = draw_index(batch.streams, i, track.stations)
                if car.is_retry:
                    run_up = draw_uniform(batch.streams, i, *_RUN_UP_M) / track.spacing_m
                    car.station = (batch.crashes[i].station - int(run_up)) % track.stations
                point = tracks.stations[track.first_station + car.station]
                x_m, y_m, yaw_rad = point[0], point[1], math.atan2(point[3], point[2])
        car.x_m = x_m - offset_m * math.sin(yaw_rad)
        car.y_m = (y_m + offset_m * math.cos(yaw_rad)) * car.handedness
        car.yaw_rad = yaw_rad * car.handedness
        cones.gather(car, tracks, batch.cone_status[i], world.sensor, nearby)
        _record_pose(car)
        cones.to_car_frame(nearby, car.nearby, car.poses[0], batch.local)
        is_clear = cones.proximity(nearby, car.nearby, batch.local) < 0.5
        if is_clear and not cones.blocks_path(car.nearby, batch.local, world.rules.clear_ahead_m):
            break


@inner
def _prefetch_car(i: int, tracks: PackedTracks, batch: Batch) -> None:
    """Prefetch a car's data, since that of thousands of cars does not fit the CPU's caches."""
    car, memory = batch.cars[i], batch.cone_memories[i]
    prefetch(tracks.stations[tracks.headers[car.track].first_station + car.station], 32)
    prefetch(memory.moves, memory.moves.size + 8)
    for row in range(len(memory.cones)):
        prefetch(memory.cones[row], 24)
    for row in range(batch.nearby.shape[1]):
        prefetch(batch.nearby[i, row], 48)
    prefetch(batch.cars[i + 1 :], 2)


@inner
def _record_pose(car: Record) -> None:
    pose = car.poses[car.steps % HISTORY]
    pose[0], pose[1] = car.x_m, car.y_m
    pose[2], pose[3] = cos_sin(car.yaw_rad)


@inner
def _observe(i: int, world: World, batch: Batch) -> None:
    """Scan if a scan is due, and write the observation. `batch.local` holds the nearby cones."""
    car, nearby = batch.cars[i], batch.nearby[i]
    scans_per_step = car.sensor_rate_hz * STEP_S
    is_due = math.floor(car.steps * scans_per_step + 1e-6) > (car.steps - 1) * scans_per_step + 1e-6
    age_steps = min(car.sensor_delay_steps, car.steps)
    detected = -1
    if is_due:
        if age_steps > 0:
            old_pose = car.poses[(car.steps - age_steps) % HISTORY]
            cones.to_car_frame(nearby, car.nearby, old_pose, batch.local)
        detected = cones.scan(car, nearby, batch.local, world.sensor, batch.streams, i)
    memory, obs = batch.cone_memories[i], batch.frame[i]
    perceive(memory, car, batch.local, detected, age_steps, world.spec, world.model, obs)
