"""A car, lidar and referee that share no code with the simulator, to try a `Driver` on.

The numbers are PacSim's (github.com/PacSim/pacsim). `Car` can add what PacSim lacks: load
transfer, a limit on the tyres' combined force, and on the steering's rate.
"""

import cmath
import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from rlexp.envs.racing.driver import Command, Motion
from rlexp.envs.racing.tracks.track import Track

TICK_S = 0.005
_AXLE_M, _NOSE_M, _TAIL_M, _SIDE_M, _CONE_M = 0.72, 1.65, 1.05, 0.6, 0.114
_CLASSES = ("blue", "yellow", "orange", "big_orange", "unknown")


@dataclass
class Car:
    mass_kg: float = 178.0
    grip: float = 1.6
    is_rear_driven: bool = False
    centre_height_m: float = 0.0  # above 0, load moves and a tyre's forces share its grip
    steering_rate_radps: float = math.inf
    steering_delay_s: float = 0.05
    speed_lag_s: float = 0.0  # above 0, it follows the speed command and not the force
    lidar_ahead_m: float = 0.0
    colour_range_m: float = 15.0

    place: complex = 0j
    yaw_rad: float = 0.0
    velocity: complex = 0j  # in its own frame, as is the acceleration
    acceleration: complex = 0j
    yaw_rate_radps: float = 0.0
    steering_rad: float = 0.0

    def tick(self, steering_rad: float, force_n: float) -> None:
        reach_rad = self.steering_rate_radps * TICK_S
        self.steering_rad += max(-reach_rad, min(reach_rad, steering_rad - self.steering_rad))
        forward_mps, wheels = self.velocity.real, cmath.rect(1, self.steering_rad)
        pressure = 0.7095 * forward_mps**2
        load_n = (self.mass_kg * 9.81 + 3.7 * pressure) / 2
        moved_n = self.mass_kg * self.acceleration.real * self.centre_height_m / (2 * _AXLE_M)
        force_n *= force_n > 0 or forward_mps > 0.3
        front_n = force_n * (0.5 if force_n < 0 or not self.is_rear_driven else 0)
        swing = 1j * _AXLE_M * self.yaw_rate_radps
        front = wheels * self._tyres((self.velocity + swing) / wheels, front_n, load_n - moved_n)
        rear = self._tyres(self.velocity - swing, force_n - front_n, load_n + moved_n)
        resistance_n = 1.1 * pressure + max(-200, min(200, 2000 * forward_mps))
        self.acceleration = (front + rear - resistance_n) / self.mass_kg
        self.yaw_rate_radps += TICK_S * _AXLE_M * (front - rear).imag / (self.mass_kg * 111 / 178)
        self.velocity += TICK_S * (self.acceleration - 1j * self.yaw_rate_radps * self.velocity)
        self.yaw_rad += TICK_S * self.yaw_rate_radps
        self.place += TICK_S * self.velocity * cmath.rect(1, self.yaw_rad)

    def _tyres(self, velocity: complex, force_n: float, load_n: float) -> complex:
        slip_rad = math.atan2(velocity.imag, max(abs(velocity.real), 1.5))
        side = math.sin(-1.39 * math.atan(math.atan(9.63 * slip_rad)))
        grip_n = self.grip * load_n
        if not self.centre_height_m:
            return complex(force_n, grip_n * side)
        wanted = complex(force_n / grip_n, side)
        return grip_n * wanted / max(1, abs(wanted))


class Inputs(NamedTuple):
    cones: list[tuple[float, float, str]] | None
    motion: Motion
    age_s: float
    dt_s: float


@dataclass
class Run:
    """What the referee saw. Each list has an entry for each call of the driver."""

    places: list[complex] = field(default_factory=list)
    speeds_mps: list[float] = field(default_factory=list)
    commands: list[Command] = field(default_factory=list)
    gates_s: list[float] = field(default_factory=list)
    hit: set[int] = field(default_factory=set)
    past_gate_m: float = 0.0
    has_left_track: bool = False
    duration_s: float = 0.0

    def is_valid(self, laps: int) -> bool:
        has_stopped = self.commands[-1].state == "finished" and self.speeds_mps[-1] < 0.1
        return has_stopped and len(self.gates_s) == laps + 1 and self.past_gate_m < 30

    @property
    def reversals_per_s(self) -> float:
        extreme, direction, count = 0.0, 0.0, -1
        for command in self.commands:
            change = command.steering_rad - extreme
            is_reversal = change * direction <= 0 and abs(change) > math.radians(0.5)
            if is_reversal or change * direction > 0:
                extreme, direction, count = command.steering_rad, change, count + is_reversal
        return count / self.duration_s


def drive(
    step: Callable[..., Command], track: Track, car: Car, *, loop_s: float = 0.04,
    limit_s: float = 60.0, seed: int = 0,
    spoil: Callable[[float, Inputs], Inputs] = lambda _, inputs: inputs,
) -> Run:  # fmt: skip
    """From the track's start until `step` says finished. `spoil` may change each input."""
    car.place, car.yaw_rad = complex(*track.start[:2]), track.start[2]
    cones, line = track.cones @ [1, 1j], track.centreline @ [1, 1j]
    gate = round(track.gate_m / abs(line[1] - line[0]))
    gate_heading = (line[gate + 1] - line[gate]) / abs(line[gate + 1] - line[gate])
    rng, run, before_gate = np.random.default_rng(seed), Run(), -1 + 0j
    scans, sent = _lidar(track, car, rng), deque([Command(0, 0, 0, 0, 0, "", 0)] * 100, 100)
    scan = None
    for tick in range(round(limit_s / TICK_S)):
        run.duration_s, scan, command = tick * TICK_S, next(scans) or scan, sent[-1]
        if tick % round(loop_s / TICK_S) == 0:
            felt = car.acceleration + complex(*rng.normal(0, 0.05, 2))
            turning = (car.yaw_rate_radps + rng.normal(0, 0.02), car.steering_rad)
            motion = Motion(car.velocity.real, car.velocity.imag, *turning, felt.real, felt.imag)
            seen, age_s = (scan[0], (tick - scan[1]) * TICK_S) if scan else (None, 0.0)
            command, scan = step(*spoil(run.duration_s, Inputs(seen, motion, age_s, loop_s))), None
            run.places.append(car.place)
            run.speeds_mps.append(abs(car.velocity))
            run.commands.append(command)
            local = (cones - car.place) / cmath.rect(1, car.yaw_rad)
            is_alongside = (local.real > -_TAIL_M - _CONE_M) & (local.real < _NOSE_M + _CONE_M)
            run.hit.update(np.flatnonzero(is_alongside & (abs(local.imag) < _SIDE_M + _CONE_M)))
            run.has_left_track = abs(line - car.place).min() > 5 and track.closed
            if command.state == "finished" or run.has_left_track:
                break
        sent.append(command)
        force_n = sent[-5].force_n
        if car.speed_lag_s:
            wanted_mps2 = (sent[-5].speed_mps - car.velocity.real) / car.speed_lag_s
            force_n = max(-2200, min(2000, car.mass_kg * wanted_mps2))
        car.tick(sent[-1 - round(car.steering_delay_s / TICK_S)].steering_rad, force_n)
        from_gate = (car.place - line[gate]) / gate_heading
        if before_gate.real < 0 <= from_gate.real and abs(from_gate.imag) < 4:
            run.gates_s.append(run.duration_s)
        before_gate, run.past_gate_m = from_gate, abs(from_gate)
    return run


def _lidar(track: Track, car: Car, rng: np.random.Generator) -> Iterator[Any]:
    """For each tick, None or a scan and its tick: 10 Hz, 0.2 s late, to 60° on each side."""
    cones, on_the_way = track.cones @ [1, 1j], {}
    classes = np.repeat([0, 1, 2], [len(track.left), len(track.right), len(track.orange)])
    for tick in range(10**9):
        if tick % 20 == 0:
            local = (cones - car.place) / cmath.rect(1, car.yaw_rad) - car.lidar_ahead_m
            ranges_m = abs(local)
            chance = 0.99 - 0.01 * (ranges_m - 1) - 0.00012 * (ranges_m - 1) ** 2
            is_seen, is_right = rng.random((2, len(cones))) < chance
            is_seen &= (ranges_m > 1) & (ranges_m < 45) & (abs(np.angle(local, deg=True)) < 60)
            shown = np.where(is_right, classes, (classes + rng.integers(1, 5, len(cones))) % 5)
            shown[ranges_m > car.colour_range_m] = 4
            local += rng.normal(0, 0.02, (len(cones), 2)) @ [1, 1j] + car.lidar_ahead_m
            pairs = zip(local[is_seen].tolist(), shown[is_seen].tolist(), strict=True)
            on_the_way[tick + 40] = [(p.real, p.imag, _CLASSES[k]) for p, k in pairs], tick
        yield on_the_way.pop(tick, None)
