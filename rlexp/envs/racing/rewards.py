"""The names of the built-in reward terms, and the base class of a user's own term."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np
from pydantic import Field

from rlexp.core.settings import Settings

# rules.py computes these, and conf/reward/fsracing.yaml describes them.
BUILT_IN_TERMS = (
    "progress", "alignment", "smoothness", "steering", "lateral", "lateral_squared", "outside",
    "time", "clearance", "cone", "orange_cone", "off_course", "cone_limit", "lost",
    "off_too_long", "lap", "lap_cones", "wrong_way", "standstill", "crawl", "stall",
)  # fmt: skip


class StepOutcome(NamedTuple):
    """The end of one step. Each field is an array with an entry for each car; left is positive."""

    time_s: np.ndarray  # since the episode's start
    speed_mps: np.ndarray
    slip_rad: np.ndarray  # from the heading to the velocity
    yaw_rate_radps: np.ndarray
    forward_mps2: np.ndarray
    lateral_mps2: np.ndarray
    friction: np.ndarray  # the episode's own coefficient
    steering_rad: np.ndarray  # of the road wheels
    steering_command: np.ndarray  # the action, in [-1, 1]
    pedal_command: np.ndarray  # the action, in [-1, 1]; braking is negative
    steering_change: np.ndarray  # the absolute change of the command since the step before
    gained_m: np.ndarray  # along the centreline, in this step
    progress_m: np.ndarray  # along the centreline, since the episode's start
    offset_m: np.ndarray  # from the centreline
    half_width_m: np.ndarray  # half the track's median width
    heading_error_rad: np.ndarray  # from the centreline's direction to the heading
    cones_hit: np.ndarray  # in this step
    finished: np.ndarray  # whether this step completed the lap
    failed: np.ndarray  # whether this step ended the episode under a rule, short of the lap


class RewardTerm(Settings):
    """A subclass writes `value`, and may add options of its own."""

    target: str = Field("", alias="_target_")
    """The class that implements the term, as module.Class."""

    @abstractmethod
    def value(self, step: StepOutcome) -> np.ndarray:
        """One number for each car. The step's reward gains this times the term's weight."""
