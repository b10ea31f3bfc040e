"""The kernels that start and step a batch of cars."""

import math
from typing import NamedTuple

import numpy as np

from rlexp.core.jit import Record, inner
from rlexp.core.prefetch import prefetch
from rlexp.core.streams import draw_chance, draw_index, draw_uniform
from rlexp.envs.racing import cones
from rlexp.envs.racing.car import CAR_FIELDS, Chassis, clip, tick
from rlexp.envs.racing.course import PLACE_FIELDS, Courses, follow_centreline
from rlexp.envs.racing.perception import HISTORY, Outlook, perceive
from rlexp.envs.racing.rules import LAP, SCORE_FIELDS, Rules, Stride, is_out_of_time, judge
from rlexp.envs.racing.settings import STEP_S
from rlexp.envs.racing.trigonometry import cos_sin

_SPAWN_TRIES = 8
_RUN_UP_M = (15.0, 38.0)  # from the start of a retry to the trouble
_COMMANDS_KEPT = 2 * HISTORY

CAR = np.dtype(
    [
        *CAR_FIELDS,
        *PLACE_FIELDS,
        *SCORE_FIELDS,
        *cones.NEARBY_FIELDS,
        ("steering_command", "f8"),
        ("pedal_command", "f8"),
        ("steering_change", "f8"),
        # The episode's level of each probe.
        ("missing_cones", "f8"),
        ("flicker", "f8"),
        ("wrong_colours", "f8"),
        ("false_cones", "f8"),
        ("sensor_rate_hz", "f8"),
        ("sensor_delay_steps", "i8"),
        ("steering_delay_ticks", "i8"),
        # The latest steps, for delays.
        ("commands", "f4", (_COMMANDS_KEPT, 2)),
        ("poses", "f4", (HISTORY, 4)),
    ]
)


# Where a car last came to grief. Corners that are hard are also rare, so training returns there.
TROUBLE = np.dtype([("track", "i8"), ("handedness", "f8"), ("station", "i8"), ("retries", "i8")])


class Probe(NamedTuple):
    """A level that an augmentation may move, by a random part of the way, towards its own."""

    level: float
    probability: float
    augmented_level: float


class Variety(NamedTuple):
    """All that is drawn at the start of an episode."""

    mirror_probability: float
    mass: float
    friction: float
    drag: float
    start_offset_m: float
    start_speed_mps: float
    missing_cones: Probe
    flicker: Probe
    wrong_colours: Probe
    false_cones: Probe
    sensor_rate_hz: Probe
    sensor_delay_s: Probe
    steering_delay_s: Probe
    low_grip: Probe


class World(NamedTuple):
    """All that stays the same from step to step."""

    courses: Courses
    chassis: Chassis
    scanner: cones.Scanner
    outlook: Outlook
    rules: Rules


class Fleet(NamedTuple):
    """The state of every car, a row each."""

    cars: np.ndarray
    minds: np.ndarray
    troubles: np.ndarray
    cone_status: np.ndarray
    nearby: np.ndarray
    seen: np.ndarray  # scratch space, shared by all
    streams: np.ndarray
    frame: np.ndarray


@inner
def begin(
    slots: np.ndarray, cases: np.ndarray, variety: Variety, world: World, fleet: Fleet
) -> None:
    """Start an episode in each of `slots`, whose cars are all zeros."""
    streams, chassis = fleet.streams, world.chassis
    for i in slots:
        car = fleet.cars[i]
        drawn_track = draw_index(streams, i, len(world.courses.layouts))
        car.track = cases[i] if cases[i] >= 0 else drawn_track
        car.handedness = -1.0 if draw_chance(streams, i, variety.mirror_probability) else 1.0
        trouble = fleet.troubles[i]
        if trouble.retries > 0:
            trouble.retries -= 1
            car.is_retry, car.track, car.handedness = 1, trouble.track, trouble.handedness
        car.mass_kg = chassis.mass_kg * _factor(variety.mass, streams, i)
        car.drag_kg_per_m = chassis.drag_kg_per_m * _factor(variety.drag, streams, i)
        car.friction = chassis.friction * _factor(variety.friction, streams, i)
        car.friction *= 1 - _level(variety.low_grip, streams, i)
        car.speed_mps = draw_uniform(streams, i, 0.0, variety.start_speed_mps)
        car.missing_cones = _level(variety.missing_cones, streams, i)
        car.flicker = _level(variety.flicker, streams, i)
        car.wrong_colours = _level(variety.wrong_colours, streams, i)
        car.false_cones = _level(variety.false_cones, streams, i)
        car.sensor_rate_hz = _level(variety.sensor_rate_hz, streams, i)
        car.sensor_delay_steps = round(_level(variety.sensor_delay_s, streams, i) / STEP_S)
        steering_delay_s = _level(variety.steering_delay_s, streams, i)
        car.steering_delay_ticks = round(steering_delay_s / chassis.tick_s)
        lag_m = car.sensor_delay_steps * STEP_S * chassis.top_speed_mps
        car.reach_m = max(world.scanner.range_m + lag_m, 3.0)

        cones.stand_cones(car, world.courses, fleet.cone_status[i], streams, i)
        _spawn(i, variety.start_offset_m, world, fleet)
        follow_centreline(car, world.courses)
        car.progress_m = 0.0
        mind = fleet.minds[i]
        mind.count, mind.steps, mind.peak_mps2 = 0, 0, 0.0
        _observe(i, world, fleet)


@inner
def advance(
    actions: np.ndarray, live: np.ndarray, world: World, fleet: Fleet, terms: np.ndarray,
    terminated: np.ndarray, truncated: np.ndarray, success: np.ndarray,
) -> None:  # fmt: skip
    _drive(fleet.cars, actions, live, world.chassis)
    for i in range(len(live)):
        if not live[i]:
            continue
        _fetch_ahead(min(i + 2, len(live) - 1), world.courses, fleet)
        car, nearby = fleet.cars[i], fleet.nearby[i]
        if cones.has_moved_on(car):
            cones.gather(car, world.courses, fleet.cone_status[i], world.scanner, nearby)
        pose = car.poses[car.steps % HISTORY]
        cones.place(nearby, car.nearby, pose, fleet.seen)
        crowding = cones.crowding(nearby, car.nearby, fleet.seen)
        edge, orange = 0, 0
        if crowding >= 1:
            edge, orange = cones.knock(nearby, car.nearby, fleet.seen, fleet.cone_status[i])
            if edge + orange > 0:
                cones.gather(car, world.courses, fleet.cone_status[i], world.scanner, nearby)
                cones.place(nearby, car.nearby, pose, fleet.seen)

        gained_m, offset_m, tangent_x, tangent_y = follow_centreline(car, world.courses)
        heading_cosine = pose[2] * tangent_x + pose[3] * tangent_y
        alignment = heading_cosine * car.speed_mps / world.chassis.top_speed_mps
        stride = Stride(gained_m, offset_m, alignment, car.steering_change, crowding, edge, orange)
        layout = world.courses.layouts[car.track]
        over = judge(car, layout, stride, world.rules, terms[i])
        success[i] = terms[i, LAP] > 0
        came_to_grief = edge + orange > 0 or (over and not success[i])
        if came_to_grief and layout.closed and not car.is_retry:
            trouble = fleet.troubles[i]
            trouble.track, trouble.handedness = car.track, car.handedness
            trouble.station, trouble.retries = car.station, world.rules.retries
        terminated[i] = over and (world.rules.finish_is_final or not success[i])
        truncated[i] = not terminated[i] and (over or is_out_of_time(car, layout, world.rules))
        _observe(i, world, fleet)


@inner
def _factor(spread: float, streams: np.ndarray, i: int) -> float:
    return draw_uniform(streams, i, 1 - spread, 1 + spread)


@inner
def _level(probe: Probe, streams: np.ndarray, i: int) -> float:
    augmented = draw_uniform(streams, i, probe.level, probe.augmented_level)
    return augmented if draw_chance(streams, i, probe.probability) else probe.level


@inner
def _spawn(i: int, most_offset_m: float, world: World, fleet: Fleet) -> None:
    """Put the car where it touches no cone; the last try is the track's own start."""
    car, nearby, courses = fleet.cars[i], fleet.nearby[i], world.courses
    layout = courses.layouts[car.track]
    for attempt in range(_SPAWN_TRIES + 1):
        x_m, y_m, yaw_rad, offset_m = 0.0, 0.0, layout.start_yaw_rad, 0.0
        car.station = 0
        if attempt < _SPAWN_TRIES:
            offset_m = draw_uniform(fleet.streams, i, -most_offset_m, most_offset_m)
            if car.is_retry or (world.rules.start_anywhere and layout.closed):
                car.station = draw_index(fleet.streams, i, layout.stations)
                if car.is_retry:
                    run_up = draw_uniform(fleet.streams, i, *_RUN_UP_M) / layout.spacing_m
                    car.station = (fleet.troubles[i].station - int(run_up)) % layout.stations
                point = courses.stations[layout.first_station + car.station]
                x_m, y_m, yaw_rad = point[0], point[1], math.atan2(point[3], point[2])
        car.x_m = x_m - offset_m * math.sin(yaw_rad)
        car.y_m = (y_m + offset_m * math.cos(yaw_rad)) * car.handedness
        car.yaw_rad = yaw_rad * car.handedness
        cones.gather(car, courses, fleet.cone_status[i], world.scanner, nearby)
        _note_pose(car)
        cones.place(nearby, car.nearby, car.poses[0], fleet.seen)
        is_clear = cones.crowding(nearby, car.nearby, fleet.seen) < 0.5
        if is_clear and not cones.blocks_the_way(car.nearby, fleet.seen, world.rules.clear_ahead_m):
            break


@inner
def _drive(cars: np.ndarray, actions: np.ndarray, live: np.ndarray, chassis: Chassis) -> None:
    """Hold each command for one step. An actuator follows the command of its delay ago."""
    for i in range(len(cars)):
        if live[i]:
            car, steering = cars[i], clip(actions[i, 0], -1.0, 1.0)
            car.steering_change = abs(steering - car.steering_command)
            car.steering_command, car.pedal_command = steering, clip(actions[i, 1], -1.0, 1.0)
            now = car.commands[car.steps % _COMMANDS_KEPT]
            now[0], now[1] = car.steering_command, car.pedal_command
            car.steps += 1

    pedal_delay_ticks = int(chassis.pedal_delay_s / chassis.tick_s + 0.5)
    for k in range(chassis.ticks_per_step):
        for i in range(len(cars)):  # innermost, so that one car's arithmetic overlaps the next's
            if not live[i]:
                continue
            car = cars[i]
            steering, pedal = car.steering_command, car.pedal_command
            if car.steering_delay_ticks + pedal_delay_ticks > 0:
                steered = car.steps - 1 + (k - car.steering_delay_ticks) // chassis.ticks_per_step
                pressed = car.steps - 1 + (k - pedal_delay_ticks) // chassis.ticks_per_step
                steering = car.commands[steered % _COMMANDS_KEPT, 0]
                pedal = car.commands[pressed % _COMMANDS_KEPT, 1]
            tick(car, chassis, steering, pedal)
    for i in range(len(cars)):
        _note_pose(cars[i])


@inner
def _fetch_ahead(i: int, courses: Courses, fleet: Fleet) -> None:
    """A car's data lies scattered, and that of thousands does not fit the caches."""
    car, mind = fleet.cars[i], fleet.minds[i]
    prefetch(courses.stations[courses.layouts[car.track].first_station + car.station], 32)
    prefetch(mind.moves, mind.moves.size + 8)
    for row in range(len(mind.cones)):
        prefetch(mind.cones[row], 24)
    for row in range(fleet.nearby.shape[1]):
        prefetch(fleet.nearby[i, row], 48)
    prefetch(fleet.cars[i + 1 :], 2)


@inner
def _note_pose(car: Record) -> None:
    pose = car.poses[car.steps % HISTORY]
    pose[0], pose[1] = car.x_m, car.y_m
    pose[2], pose[3] = cos_sin(car.yaw_rad)


@inner
def _observe(i: int, world: World, fleet: Fleet) -> None:
    """Scan if a scan is due, and write the observation. `fleet.seen` holds the placed cones."""
    car, nearby = fleet.cars[i], fleet.nearby[i]
    scans_per_step = car.sensor_rate_hz * STEP_S
    is_due = math.floor(car.steps * scans_per_step + 1e-6) > (car.steps - 1) * scans_per_step + 1e-6
    age_steps = min(car.sensor_delay_steps, car.steps)
    detected = -1
    if is_due:
        if age_steps > 0:
            cones.place(
                nearby, car.nearby, car.poses[(car.steps - age_steps) % HISTORY], fleet.seen
            )
        detected = cones.scan(car, nearby, fleet.seen, world.scanner, fleet.streams, i)
    mind, obs = fleet.minds[i], fleet.frame[i]
    perceive(mind, car, fleet.seen, detected, age_steps, world.outlook, world.chassis, obs)
