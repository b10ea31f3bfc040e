"""The picture of a race: the track, the car, what its sensor sees, and its controls."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pygame

from rlexp.core.errors import InputError
from rlexp.core.scene import Scene, write
from rlexp.envs.racing.cars.car import STEP_S
from rlexp.envs.racing.cones import KNOCKED, STANDING
from rlexp.envs.racing.env import RacingEnv
from rlexp.envs.racing.perception import BLUE, COLOUR, ORANGE, YELLOW, X, Y
from rlexp.envs.racing.rules import FAILURES
from rlexp.envs.racing.supervisor import STATES

_ASPHALT, _VIEW, _WHITE, _GREY, _RED, _GREEN = (
    "#24282f", "#30363f", "#f2f4f7", "#6d7580", "#f0665e", "#5ecb7a",
)  # fmt: skip
_CONE_COLOURS = {BLUE: "#3d8bff", YELLOW: "#ffd23d", ORANGE: "#ff8a30"}
_COMMANDED = "#ffb454"
_GHOST_COLOURS = ("#c792ea", "#4dd0c4", "#ff8fb3", "#b5d95c")
_FOLLOW_PIXELS_PER_M = 19.0
_OUTLINE = np.array([(-1, -1), (0.67, -1), (1, -0.5), (1, 0.5), (0.67, 1), (-1, 1)]) / 2
_TRAIL_STEPS = 1500


class RacingScene(Scene):
    """Positions are complex numbers, so that one product turns and scales them."""

    size = (720, 540)
    steps_per_s = 1 / STEP_S
    keys_help = "arrows: drive    C: camera"
    idle_action = np.zeros(2, np.float32)

    def __init__(self, env: RacingEnv) -> None:
        self.env, self.following = env, True
        self.ghosts: list[tuple[RacingEnv, str]] = []
        self._trail: list[tuple[int, complex, str]] = []  # the step, the place and a colour

    def add_ghost(self, env: RacingEnv, label: str) -> None:
        self.ghosts.append((env, label))

    def use_camera(self, name: str) -> None:
        if name not in ("follow", "track"):
            raise InputError(f"camera={name}: choose follow or track.")
        self.following = name == "follow"

    def key_pressed(self, key: int) -> None:
        self.following ^= key == pygame.K_c

    def keyboard_action(self, pressed: Sequence[bool]) -> np.ndarray | None:
        left, right, up, down = (
            pressed[key] for key in (pygame.K_LEFT, pygame.K_RIGHT, pygame.K_UP, pygame.K_DOWN)
        )
        if not (left or right or up or down):
            return None
        return np.array([left - right, 0.5 * up - down], np.float32)

    def draw(self, surface: pygame.Surface) -> None:
        env, car = self.env, self.env.cars[0]
        track = env.world.tracks.headers[car["track"]]
        table = env.world.tracks.cones[:, track["first_cone"] :][:, : track["cones"]]
        cones = table[X] + 1j * table[Y] * car["handedness"]
        colours = table[COLOUR] if car["handedness"] > 0 else BLUE + YELLOW - table[COLOUR]
        self._aim_camera(cones)

        surface.fill(_ASPHALT)
        sensor = env.world.sensor
        arc = sensor.range_m * np.exp(1j * np.linspace(-1, 1, 48) * sensor.half_view_rad)
        view = np.append(arc, 0) + sensor.ahead_m
        pygame.draw.polygon(surface, _VIEW, self._pixels(_from_car(env, view)))
        self._draw_trail(surface)
        radius = max(2.0, 0.2 * abs(self._zoom))
        statuses = env.cone_status[0, : len(cones)]
        for point, colour, status in zip(self._pixels(cones), colours, statuses, strict=True):
            if status == STANDING:
                pygame.draw.circle(surface, _CONE_COLOURS[float(colour)], point, radius)
            elif status == KNOCKED:
                write(surface, "x", _RED, 28, center=point)
        known = env.cone_memories["cones"][0, :, : env.cone_memories["count"][0]]
        for point in self._pixels(_from_car(env, known[X] + 1j * known[Y])):
            pygame.draw.circle(surface, _WHITE, point, 2 * radius, width=1)

        for k, (ghost, label) in enumerate(self.ghosts):
            colour = _GHOST_COLOURS[k % len(_GHOST_COLOURS)]
            pygame.draw.polygon(surface, colour, self._pixels(_body(ghost)), width=2)
            write(surface, label, colour, topleft=(12, 12 + 18 * k))
        pygame.draw.polygon(surface, _WHITE, self._pixels(_body(env)))
        self._draw_controls(surface)
        if failure := FAILURES[car["failure"]]:
            write(surface, f"Failed: {failure.replace('_', ' ')}", _RED, 36, midtop=(360, 14))

    def _draw_trail(self, surface: pygame.Surface) -> None:
        """Green under throttle, and red under braking."""
        car = self.env.cars[0]
        step, place = int(car["steps"]), complex(car["x_m"], car["y_m"])
        self._trail = [point for point in self._trail[-_TRAIL_STEPS:] if point[0] < step]
        self._trail.append((step, place, _GREEN if car["pedal_command"] >= 0 else _RED))
        points = self._pixels(np.array([place for _, place, _ in self._trail]))
        for (start, end), (*_, colour) in zip(pairwise(points), self._trail[1:], strict=True):
            pygame.draw.line(surface, colour, start, end, width=2)

    def _aim_camera(self, cones: np.ndarray) -> None:
        width, height = self.size
        if self.following:
            self._centre = _from_car(self.env, np.array(4.5))
            self._zoom = _FOLLOW_PIXELS_PER_M * 1j * np.exp(-1j * self.env.cars["yaw_rad"][0])
        else:
            low, high = (complex(f(cones.real), f(cones.imag)) for f in (np.min, np.max))
            self._centre, span = np.array((low + high) / 2), high - low + 10 + 10j
            self._zoom = min(width / span.real, (height - 60) / span.imag)

    def _pixels(self, points: np.ndarray) -> list[tuple[float, float]]:
        shown = ((points - self._centre) * self._zoom).conjugate() + complex(*self.size) / 2
        return list(zip(shown.real.tolist(), shown.imag.tolist(), strict=True))

    def _draw_controls(self, surface: pygame.Surface) -> None:
        car, (width, height) = self.env.cars[0], self.size
        speed = f"{3.6 * car['speed_mps']:.0f} km/h"
        write(surface, speed, _WHITE, 36, bottomleft=(14, height - 30))
        lap = f"{car['steps'] * STEP_S:.1f} s    {car['cones']} cones hit"
        if self.env.plan:
            lap += f"    {STATES[self.env.statuses['state'][0]]}"
        write(surface, lap, _WHITE, bottomleft=(14, height - 10))
        pedal = car["pedal_command"]
        gauges = (
            ("steering", -car["steering_rad"] / self.env.world.model.lock_rad, _WHITE),
            ("pedal", pedal, _GREEN if pedal >= 0 else _RED),
        )
        for row, (name, value, colour) in enumerate(gauges):
            middle, top, half = width - 84, height - 48 + 22 * row, 70
            write(surface, name, _WHITE, midright=(middle - half - 8, top + 6))
            pygame.draw.rect(surface, _GREY, (middle - half, top, 2 * half, 12), width=1)
            bar = (middle + half * min(value, 0), top, half * abs(value), 12)
            pygame.draw.rect(surface, colour, bar)
        at = middle - half * car["steering_command"]
        pygame.draw.line(surface, _COMMANDED, (at, height - 52), (at, height - 33), width=3)
        write(surface, "commanded", _COMMANDED, 18, midbottom=(middle, height - 54))


def _body(env: RacingEnv) -> np.ndarray:
    return _from_car(env, _OUTLINE @ [env.task.car.length_m, 1j * env.task.car.width_m])


def _from_car(env: RacingEnv, points: np.ndarray) -> np.ndarray:
    car = env.cars[0]
    return car["x_m"] + 1j * car["y_m"] + points * np.exp(1j * car["yaw_rad"])
