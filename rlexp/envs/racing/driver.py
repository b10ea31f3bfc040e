"""A trained policy for a team's own software: cones and motion in, steering and pedal out."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from typing_extensions import Self

from rlexp.core.batched import push_frame
from rlexp.core.errors import InputError, suggest
from rlexp.core.jit import outer
from rlexp.core.onnx_policy import OnnxPolicy
from rlexp.core.task import Policy, reset_policy
from rlexp.core.validation import validate
from rlexp.envs.racing.cars.car import MAX_DELAY_S, STEP_S, Car, pedal_force_n, speed_command_mps
from rlexp.envs.racing.compilation import as_struct
from rlexp.envs.racing.events import EVENTS
from rlexp.envs.racing.odometry import ODOMETRY, clean_readings
from rlexp.envs.racing.perception import BLUE, CONE_MEMORY, ORANGE, YELLOW, perceive, spec_of
from rlexp.envs.racing.supervisor import (
    BAD_INPUT,
    DRIVING,
    NO_FAULT,
    SLOW_LOOP,
    STALE_SCAN,
    STATES,
    STATUS,
    STOPPING,
    supervise,
    supervision_of,
)
from rlexp.envs.racing.task import Racing

Cones = Iterable[tuple[float, float, str]]

_COLOURS = {"blue": BLUE, "yellow": YELLOW}
_COLOURS |= dict.fromkeys(("orange", "big_orange", "small_orange", "unknown"), ORANGE)
_READINGS = list(ODOMETRY.names or ())[:6]
_SHORTEST_STEP_S = 0.03  # a faster loop repeats its command, since the policy learnt at 25 Hz
_LONGEST_STEP_S = 0.15
_CLOCK_SKEW_S = 0.05
_SAME_PLACE_M = 0.2  # only within this distance can two scans be exactly alike
_CREEP_MPS = 0.5  # a slower reading may be noise
_NO_SCAN = np.zeros((3, 0), np.float32)
_clean_readings, _perceive, _supervise = outer(clean_readings), outer(perceive), outer(supervise)


class Motion(NamedTuple):
    """At the centre of mass, in the car's frame: x forward, y left, turning left positive."""

    forward_mps: float
    lateral_mps: float
    yaw_rate_radps: float
    steering_rad: float  # of the road wheels
    forward_mps2: float
    lateral_mps2: float


class Command(NamedTuple):
    steering: float  # in [-1, 1], left positive
    pedal: float  # in [-1, 1], braking negative
    steering_rad: float  # the steering, as a road-wheel angle
    force_n: float  # the pedal, as a force summed over all wheels; negative brakes
    speed_mps: float  # the pedal, for a car whose controller takes a speed
    state: str  # waiting, driving, stopping, finished, or why it brakes
    laps: int  # counted so far, in autocross and trackdrive


class Driver:
    """Call `step` 10 to 100 times a second. It needs no torch, and acts as in the simulator."""

    STEP_S = STEP_S

    def __init__(self, task: Racing, policy: Policy) -> None:
        self.task, self._policy = task, policy
        self._plan = supervision_of(task, EVENTS[task.event], is_guarded=True)
        self._model, self._spec = as_struct(task.car, Car), spec_of(task, calibrates=True)
        self._frame = np.zeros(task.frame_interface().width, np.float32)
        fastest_mps, widest_rad = 1.5 * task.car.top_speed_mps + 5, 1.5 * task.car.lock_rad + 0.1
        self._max_motion = np.array(Motion(fastest_mps, fastest_mps, 10, widest_rad, 100, 100))
        self.reset()
        self.step([], Motion(0, 0, 0, 0, 0, 0))  # compile now, not on the first step of a lap
        self.reset()

    @classmethod
    def from_onnx(
        cls, path: str | Path, event: str | None = None, speed_cap_mps: float | None = None
    ) -> Self:
        """From the file that `rlexp export format=onnx` wrote. Without an event it laps on."""
        policy = OnnxPolicy(path)
        settings = policy.task_settings
        if "car" not in settings:
            raise InputError(f"{path} is a policy for another task. Export a run of env=fsracing.")
        settings.pop("extra_rewards", None)  # so that their modules are not needed
        settings["event"] = event or "lap"
        if speed_cap_mps is not None:
            settings["driver"] = settings.get("driver", {}) | {"speed_cap_mps": speed_cap_mps}
        return cls(validate(Racing, settings, "env"), policy)

    def reset(self) -> None:
        """Forget the run so far, and take the car's present place as the start."""
        reset_policy(self._policy)
        self._memory, self._odometry = np.zeros(1, CONE_MEMORY), np.zeros(1, ODOMETRY)
        self._status, self._motion = np.zeros(1, STATUS), Motion(0, 0, 0, 0, 0, 0)
        self._scan: np.ndarray | None = None  # that the policy has yet to see
        self._last_scan, self._since_change_m, self._is_scan_stale = _NO_SCAN, 0.0, False
        self._scan_age_s = self._waited_s = 0.0
        self._command: Command | None = None
        self.obs: np.ndarray | None = None

    def step(
        self, cones: Cones | None, motion: Motion, age_s: float = 0.0, dt_s: float = STEP_S
    ) -> Command:
        """`cones` is a new scan of (x, y, colour), taken `age_s` ago, or None if there is none.

        `dt_s` is the time since the last call.
        """
        fault = self._take_motion(motion, dt_s)
        dt_s = min(dt_s, MAX_DELAY_S) if dt_s >= 0 else STEP_S
        self._waited_s, self._scan_age_s = self._waited_s + dt_s, self._scan_age_s + dt_s
        if self._motion.forward_mps > _CREEP_MPS:
            self._since_change_m += self._motion.forward_mps * dt_s
        if cones is not None:
            self._take_scan(cones, age_s)
        fault = fault or (STALE_SCAN if self._is_scan_stale else NO_FAULT)
        is_due = self._waited_s >= _SHORTEST_STEP_S
        if self._command is None or is_due or (fault and self._command.state != STATES[fault]):
            self._command = self._decide(fault)
        return self._command

    def _take_motion(self, motion: Motion, dt_s: float) -> int:
        """Implausible motion is a fault, and the last good one stands in for it."""
        readings = np.array(motion, float)
        if not ((np.abs(readings) <= self._max_motion).all() and readings[0] > -2 and dt_s >= 0):
            return BAD_INPUT
        self._motion = Motion(*readings.tolist())
        return SLOW_LOOP if dt_s > _LONGEST_STEP_S else NO_FAULT

    def _take_scan(self, cones: Cones, age_s: float) -> None:
        scan = self._table(cones)
        if scan.size == 0 or not np.array_equal(scan, self._last_scan):
            self._last_scan, self._since_change_m = scan.copy(), 0.0
        elif self._since_change_m > _SAME_PLACE_M:  # a repeated message, which says nothing new
            self._is_scan_stale = self._scan_age_s > MAX_DELAY_S
            return
        self._is_scan_stale = not -_CLOCK_SKEW_S <= age_s <= MAX_DELAY_S + _CLOCK_SKEW_S
        if not self._is_scan_stale:
            self._scan, self._scan_age_s = scan, max(float(age_s), 0.0)

    def _table(self, cones: Cones) -> np.ndarray:
        """The cones that the training sensor could have reported, as rows of x, y and colour."""
        try:
            rows = [(x, y, _COLOURS[colour.lower()]) for x, y, colour in cones]
        except KeyError as error:
            colour = str(error.args[0])
            advice = suggest(colour, _COLOURS)
            raise InputError(f"A cone has the colour {colour}. {advice}") from error
        ahead_m, reach_m = self.task.sensor.ahead_m, self.task.reach_m
        rows = [row for row in rows if math.hypot(row[0] - ahead_m, row[1]) <= reach_m]  # no NaN
        return np.ascontiguousarray(np.array(rows, np.float32).reshape(-1, 3).T)

    def _decide(self, fault: int) -> Command:
        action = np.array(self._policy(self._observe()[None])[0], np.float32)
        if not np.isfinite(action).all():
            action[:], fault = (self._odometry["steering_command"][0], 0), BAD_INPUT
        status, odometry = self._status[0], self._odometry[0]
        _supervise(
            status, self._memory[0], odometry, fault, self._waited_s, self._plan, self._model,
            action,
        )  # fmt: skip
        self._waited_s = 0.0
        steering, pedal = odometry["steering_command"], odometry["pedal_command"] = action.tolist()
        car, state = self.task.car, int(status["state"])
        speed_mps = speed_command_mps(car, self._motion.forward_mps, pedal)
        is_under_way = state in (DRIVING, STOPPING) and not status["is_holding"]
        return Command(
            steering, pedal, steering * car.lock_rad, pedal_force_n(car, pedal),
            speed_mps if is_under_way else 0.0, STATES[state], int(status["laps"]),
        )  # fmt: skip

    def _observe(self) -> np.ndarray:
        forward, lateral, *rest = self._motion
        speed_mps = math.hypot(forward, lateral)
        # Near a standstill the direction of travel is noise.
        slip_rad = math.atan2(lateral, forward) if forward > 0.05 else 0.0
        self._odometry[_READINGS] = (speed_mps, slip_rad, *rest)
        odometry, scan = self._odometry[0], _NO_SCAN if self._scan is None else self._scan
        _clean_readings(odometry, self._waited_s)
        _perceive(
            self._memory[0], odometry, scan, -1 if self._scan is None else scan.shape[1],
            self._scan_age_s, self._waited_s, self._spec, self._model, self._frame,
        )  # fmt: skip
        self._scan = None
        if self.obs is None:
            self.obs = np.tile(self._frame, self.task.frame_stack)
        self.obs = push_frame(self.obs, self._frame)
        return self.obs
