"""The events, with PacSim's rules for each (github.com/PacSim/pacsim, competitionLogic.cpp)."""

import math
from typing import Literal, NamedTuple

EventName = Literal["lap", "autocross", "trackdrive", "acceleration", "skidpad"]
CIRCUIT, STRAIGHT, FIGURE_OF_EIGHT = range(3)

ACCELERATION_M = 75.0
SKIDPAD_RADIUS_M = 9.125  # of the lane's middle
SKIDPAD_LAP_M = 2 * math.pi * SKIDPAD_RADIUS_M
SKIDPAD_HALF_WIDTH_M = 1.65
SKIDPAD_START_M = -16.7  # along the entry lane, from the gate
OFF_COURSE_PENALTY_S = 10.0
OVERRUN_PENALTY_S = 10.0


class Event(NamedTuple):
    layout: int = CIRCUIT
    laps: int = 0  # from gate to gate; 0 for a lap from the spawn, with no stop
    stop_within_m: float = 30.0  # of the last gate
    time_limit_s: float = 300.0
    cone_penalty_s: float = 2.0
    may_overrun: bool = False  # at a penalty


EVENTS: dict[str, Event] = {
    "lap": Event(time_limit_s=200.0),
    "autocross": Event(laps=1),
    "trackdrive": Event(laps=10, time_limit_s=1000.0, may_overrun=True),
    "acceleration": Event(STRAIGHT, laps=1, stop_within_m=75.0),
    "skidpad": Event(FIGURE_OF_EIGHT, laps=4, stop_within_m=10.0, cone_penalty_s=0.2),
}
