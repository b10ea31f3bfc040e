"""The kernels that start and step a batch of cars."""

import math
from typing import NamedTuple

import numpy as np

from rlexp.core.jit import Record, outer, subroutine
from rlexp.core.prefetch import LINE_BYTES, prefetch
from rlexp.core.streams import draw_bits, draw_chance, draw_index, draw_uniform
from rlexp.envs.racing import cones
from rlexp.envs.racing.cars.car import HISTORY, STEP_S, Car
from rlexp.envs.racing.compilation import allow_in_kernels
from rlexp.envs.racing.events import Event
from rlexp.envs.racing.maths import cos_sin
from rlexp.envs.racing.odometry import clean_readings
from rlexp.envs.racing.packed_tracks import PackedTracks, follow_centreline
from rlexp.envs.racing.perception import COLOUR, ObservationSpec, X, Y, padded, perceive
from rlexp.envs.racing.rules import (
    TERMS,
    TIME_LIMIT,
    Rules,
    apply_rules,
    driving_terms,
    is_out_of_time,
    keep_telemetry,
)
from rlexp.envs.racing.settings import PROBES, Sensor
from rlexp.envs.racing.state import BYTES_BEFORE_HISTORY, MISMATCH_COLUMN

allow_in_kernels(cos_sin)

_SPAWN_TRIES = 8
_RUN_UP_M = (15.0, 38.0)  # from the start of a retry to the crash
_SPIKE_STEPS = 100
_PREFETCHED_CONES = 192  # all those of a circuit of the usual length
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
    probes: np.ndarray  # records of PROBE_LEVELS: one, or one for each case of the suite
    mismatches: np.ndarray  # likewise, a row with the fields of `Mismatch`
    mismatch_ranges: np.ndarray  # rows of a field's index, and the ends of its range


class World(NamedTuple):
    """All that stays the same from step to step. Settings are held as `as_struct` gives them."""

    tracks: PackedTracks
    model: Car
    sensor: Sensor
    spec: ObservationSpec
    rules: Rules
    event: Event


class Batch(NamedTuple):
    """The state of every car, with a row for each."""

    cars: np.ndarray
    numbers: np.ndarray  # the same memory as `cars`, as rows of numbers
    cone_memories: np.ndarray
    odometries: np.ndarray
    has_signalled: np.ndarray  # the finish of an event
    crashes: np.ndarray
    cone_status: np.ndarray
    nearby: np.ndarray
    local: np.ndarray  # scratch space for one car's nearby cones, in its own frame
    streams: np.ndarray
    frame: np.ndarray
    terms: np.ndarray  # records of TERMS
    terminated: np.ndarray
    truncated: np.ndarray
    success: np.ndarray


@outer
def update(
    cases: np.ndarray, randomisation: Randomisation, world: World, batch: Batch,
    slots: np.ndarray, is_start: bool,
) -> None:  # fmt: skip
    """Start an episode in each of `slots`, or else finish the step of those cars, which have moved.

    One kernel does both, so that the sensor and perception are compiled once.
    """
    for k in range(len(slots)):
        i, following = slots[k], slots[min(k + 1, len(slots) - 1)]
        if is_start:
            _begin(i, cases[i], randomisation, world, batch)
        else:
            _prefetch_for_advance(following, world.tracks, batch)
            _advance(i, world, batch)
            _prefetch_for_observe(following, batch)
        _observe(i, world, batch)


@subroutine
def _begin(i: int, case: int, randomisation: Randomisation, world: World, batch: Batch) -> None:
    """Draw the episode's conditions and place the car. It and its odometry are all zeros."""
    streams, model, has_variants = batch.streams, world.model, len(randomisation.probes) > 1
    car = batch.cars[i]
    drawn_track = draw_index(streams, i, len(world.tracks.headers))
    batch.has_signalled[i] = False
    car.track = case if case >= 0 and not has_variants else drawn_track
    variant = max(case, 0) if has_variants else 0
    probes, mismatch = randomisation.probes[variant], car.mismatch
    _draw_mismatch(randomisation, variant, batch.numbers[i, MISMATCH_COLUMN:], streams, i)
    car.handedness = -1.0 if draw_chance(streams, i, randomisation.mirror_probability) else 1.0
    crash = batch.crashes[i]
    if crash.retries > 0:
        crash.retries -= 1
        car.is_retry, car.track, car.handedness = 1, crash.track, crash.handedness
    car.mass_kg = model.mass_kg * _factor(randomisation.mass, streams, i)
    car.mass_kg *= 1 + mismatch.mass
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
    steering_delay_s = _level(probes.steering_delay_s, streams, i) + mismatch.steering_delay_s
    car.steering_delay_ticks = round(steering_delay_s / model.tick_s)
    pedal_delay_s = model.pedal_delay_s + mismatch.pedal_delay_s
    car.pedal_delay_ticks = int(pedal_delay_s / model.tick_s + 0.5)
    car.hit_half_length_m = model.hit_half_length_m + mismatch.body_m / 2
    car.hit_half_width_m = model.hit_half_width_m + mismatch.body_m / 2
    if mismatch.acceleration_spike_mps2 > 0:
        car.spike_step = draw_index(streams, i, _SPIKE_STEPS)
    lag_m = car.sensor_delay_steps * STEP_S * model.top_speed_mps
    seen_m = world.sensor.range_m + abs(world.sensor.ahead_m + mismatch.sensor_ahead_m)
    car.reach_m = max(seen_m + lag_m, car.hit_half_length_m + car.hit_half_width_m + 0.5)

    cones.reset(car, world.tracks, batch.cone_status[i], streams, i)
    _spawn(i, randomisation.start_offset_m, world, batch)
    follow_centreline(car, world.tracks)
    car.progress_m = 0.0
    memory = batch.cone_memories[i]
    memory.count, memory.steps, memory.peak_mps2 = 0, 0, 0.0
    memory.recent_mps2[0] = memory.since_scan_s = memory.since_cones_s = 0.0
    memory.recent_mps2[1] = memory.unmatched_share = 0.0


@subroutine
def _advance(i: int, world: World, batch: Batch) -> None:
    """Cones, rewards and endings."""
    car, nearby = batch.cars[i], batch.nearby[i]
    _record_pose(car)
    if cones.is_stale(car):
        cones.gather(car, world.tracks, batch.cone_status[i], world.sensor, nearby)
    pose = car.poses[car.steps % HISTORY]
    cones.to_car_frame(nearby, car.nearby, pose, batch.local)
    proximity = cones.proximity(car, nearby, batch.local)
    edge, orange = 0, 0
    if proximity >= 1:
        edge, orange = cones.knock_over(car, nearby, batch.local, batch.cone_status[i])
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
    keep_telemetry(car, world.model.lock_rad)
    over = apply_rules(car, track, world.rules, world.event, batch.has_signalled[i], terms)
    success = terms.lap > 0
    crashed = car.cones_hit > 0 or (over and not success)
    if crashed and track.closed and not car.is_retry:
        crash = batch.crashes[i]
        crash.track, crash.handedness = car.track, car.handedness
        crash.station, crash.retries = car.station, world.rules.retries
    terminated = over and (world.rules.finish_is_final or not success)
    truncated = not terminated and (over or is_out_of_time(car, track, world.rules))
    if truncated and not over:
        car.failure = TIME_LIMIT
    batch.terminated[i], batch.truncated[i], batch.success[i] = terminated, truncated, success


@subroutine
def _draw_mismatch(
    randomisation: Randomisation, variant: int, mismatch: np.ndarray, streams: np.ndarray, i: int
) -> None:
    for k in range(randomisation.mismatches.shape[1]):
        mismatch[k] = randomisation.mismatches[variant, k]
    ranges = randomisation.mismatch_ranges
    for row in range(len(ranges)):
        if draw_chance(streams, i, 0.5):
            mismatch[int(ranges[row, 0])] = draw_uniform(streams, i, ranges[row, 1], ranges[row, 2])


@subroutine
def _factor(spread: float, streams: np.ndarray, i: int) -> float:
    return draw_uniform(streams, i, 1 - spread, 1 + spread)


@subroutine
def _level(probe: Record, streams: np.ndarray, i: int) -> float:
    augmented = draw_uniform(streams, i, probe.level, probe.augmented_level)
    return augmented if draw_chance(streams, i, probe.probability) else probe.level


@subroutine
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
        is_clear = cones.proximity(car, nearby, batch.local) < 0.5
        if is_clear and not cones.blocks_path(car, batch.local, world.rules.clear_ahead_m):
            break


@subroutine
def _prefetch_for_advance(i: int, tracks: PackedTracks, batch: Batch) -> None:
    """Hundreds of cars do not fit the CPU's caches. Each address comes from an earlier prefetch."""
    car, last = batch.cars[i], len(batch.cars) - 1
    prefetch(batch.cars[i + 2 :], BYTES_BEFORE_HISTORY)
    prefetch(tracks.headers[batch.cars[min(i + 1, last)].track :], tracks.headers.itemsize)
    track = tracks.headers[car.track]
    prefetch(tracks.stations[track.first_station + car.station], 2 * LINE_BYTES)
    prefetch(car.poses[car.steps % HISTORY], LINE_BYTES)
    for row in (X, Y, COLOUR, cones.IS_STANDING):
        prefetch(batch.nearby[i, row], 4 * padded(car.nearby))
    if cones.is_stale(car):
        count = min(track.cones, _PREFETCHED_CONES)
        prefetch(batch.cone_status[i], count)
        for row in (X, Y, COLOUR):
            prefetch(tracks.cones[row, track.first_cone :], 4 * count)


@subroutine
def _prefetch_for_observe(i: int, batch: Batch) -> None:
    memory = batch.cone_memories[i]
    prefetch(batch.odometries[i:], 2 * LINE_BYTES)
    prefetch(memory.recent_mps2, 2 * LINE_BYTES)
    prefetch(memory.moves[batch.cars[i].steps % len(memory.moves)], LINE_BYTES)
    for row in range(len(memory.cones)):
        prefetch(memory.cones[row], 2 * LINE_BYTES)


@subroutine
def _record_pose(car: Record) -> None:
    pose = car.poses[car.steps % HISTORY]
    pose[0], pose[1] = car.x_m, car.y_m
    pose[2], pose[3] = cos_sin(car.yaw_rad)


@subroutine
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
    memory, odometry, obs = batch.cone_memories[i], batch.odometries[i], batch.frame[i]
    _measure(car, odometry)
    if world.spec.calibrates:
        _add_errors(car, odometry, batch.streams, i)
        clean_readings(odometry, STEP_S)
    age_s = age_steps * STEP_S
    perceive(memory, odometry, batch.local, detected, age_s, STEP_S, world.spec, world.model, obs)


@subroutine
def _measure(car: Record, odometry: Record) -> None:
    odometry.speed_mps, odometry.slip_rad = car.speed_mps, car.slip_rad
    odometry.yaw_rate_radps, odometry.steering_rad = car.yaw_rate_radps, car.steering_rad
    odometry.forward_mps2, odometry.lateral_mps2 = car.forward_mps2, car.lateral_mps2
    odometry.steering_command, odometry.pedal_command = car.steering_command, car.pedal_command


@subroutine
def _add_errors(car: Record, odometry: Record, streams: np.ndarray, i: int) -> None:
    mismatch = car.mismatch
    odometry.speed_mps *= 1 + mismatch.speed_reading
    odometry.yaw_rate_radps += mismatch.yaw_rate_bias_radps
    odometry.steering_rad -= mismatch.steering_offset_rad
    if car.steps == car.spike_step:
        odometry.lateral_mps2 += mismatch.acceleration_spike_mps2
    speed_mps, yaw_rate_radps = mismatch.speed_noise_mps, mismatch.yaw_rate_noise_radps
    if speed_mps + yaw_rate_radps + mismatch.acceleration_noise_mps2 > 0:
        bits = np.int64(draw_bits(streams, i) >> np.uint64(1))
        odometry.speed_mps = max(0.0, odometry.speed_mps + speed_mps * cones.normal(bits))
        odometry.slip_rad += speed_mps * cones.normal(bits >> 12) / max(car.speed_mps, 1.0)
        odometry.yaw_rate_radps += yaw_rate_radps * cones.normal(bits >> 24)
        odometry.forward_mps2 += mismatch.acceleration_noise_mps2 * cones.normal(bits >> 36)
        odometry.lateral_mps2 += mismatch.acceleration_noise_mps2 * cones.normal(bits >> 48)
