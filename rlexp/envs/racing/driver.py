"""A trained policy for a team's own software: cones and motion in, steering and pedal out."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from rlexp.core.batched import push_frame
from rlexp.core.errors import InputError, NotFiniteError, suggest
from rlexp.core.onnx_policy import OnnxPolicy
from rlexp.core.task import Policy, reset_policy
from rlexp.core.validation import validate
from rlexp.envs.racing.cars.car import HISTORY, STEP_S, Car
from rlexp.envs.racing.compilation import as_struct
from rlexp.envs.racing.perception import BLUE, CONE_MEMORY, ORANGE, YELLOW, perceive, spec_of
from rlexp.envs.racing.task import Racing

_COLOURS = {"blue": BLUE, "yellow": YELLOW}
_COLOURS |= dict.fromkeys(("orange", "big_orange", "small_orange", "unknown"), ORANGE)
_FIELDS = ("speed_mps", "slip_rad", "yaw_rate_radps", "steering_rad", "forward_mps2",
           "lateral_mps2", "steering_command", "pedal_command")  # fmt: skip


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
    force_n: float  # the pedal, as a force summed over all wheels


class Driver:
    """Call `step` every `STEP_S` seconds. It needs no torch, and observes as training does."""

    STEP_S = STEP_S

    def __init__(self, task: Racing, policy: Policy) -> None:
        self.task, self._policy = task, policy
        self._model, self._spec = as_struct(task.car, Car), spec_of(task.obs, task.sensor)
        self._frame = np.zeros(task.frame_interface().width, np.float32)
        self.reset()
        self.step([], Motion(0, 0, 0, 0, 0, 0))  # compile now, not on the first step of a lap
        self.reset()

    @classmethod
    def from_onnx(cls, path: str | Path) -> Self:
        """From the file that `rlexp export format=onnx` wrote."""
        policy = OnnxPolicy(path)
        if "car" not in policy.task_settings:
            raise InputError(f"{path} is a policy for another task. Export a run of env=fsracing.")
        policy.task_settings.pop("extra_rewards", None)  # so that their modules are not needed
        return cls(validate(Racing, policy.task_settings, "env"), policy)

    def reset(self) -> None:
        """Forget the cones and commands so far."""
        reset_policy(self._policy)
        self._memory = np.zeros(1, CONE_MEMORY)
        self._motion = np.zeros(1, [(name, "f8") for name in _FIELDS])
        self._action: list[float] = [0.0, 0.0]
        self.obs: np.ndarray | None = None

    def step(
        self, cones: Iterable[tuple[float, float, str]] | None, motion: Motion, age_s: float = 0.0
    ) -> Command:
        """`cones` is a new scan of (x, y, colour), taken `age_s` ago, or None if there is none."""
        if not np.isfinite([*motion, age_s]).all():
            raise NotFiniteError(f"The driver was given {motion} and age_s={age_s}.")
        scan = self._scan(() if cones is None else cones)
        forward, lateral, *rest = motion
        speed_mps = np.hypot(forward, lateral)
        # At a standstill the direction of travel is noise.
        slip_rad = np.arctan2(lateral, forward) if speed_mps > 0.05 else 0.0
        self._motion[0] = (speed_mps, slip_rad, *rest, *self._action)
        perceive(
            self._memory[0], self._motion[0], scan, -1 if cones is None else scan.shape[1],
            min(max(round(age_s / STEP_S), 0), HISTORY - 1), self._spec, self._model,
            self._frame,
        )  # fmt: skip
        if self.obs is None:
            self.obs = np.tile(self._frame, self.task.frame_stack)
        self.obs = push_frame(self.obs, self._frame)
        steering, pedal = self._action = self._policy(self.obs[None])[0].tolist()
        car = self.task.car
        force_n = pedal * (car.drive_n if pedal >= 0 else car.brake_n)
        return Command(steering, pedal, steering * car.lock_rad, force_n)

    def _scan(self, cones: Iterable[tuple[float, float, str]]) -> np.ndarray:
        """The cones that the training sensor could have reported, as rows of x, y and colour."""
        try:
            rows = [(x, y, _COLOURS[colour.lower()]) for x, y, colour in cones]
        except KeyError as error:
            colour = str(error.args[0])
            advice = suggest(colour, _COLOURS)
            raise InputError(f"A cone has the colour {colour}. {advice}") from error
        sensor, table = self.task.sensor, np.array(rows, np.float32).reshape(-1, 3)
        reach_m = sensor.range_m + 4 * sensor.range_noise_m
        table = table[np.hypot(table[:, 0], table[:, 1]) <= reach_m]  # drops NaN too
        return np.ascontiguousarray(table.T)
