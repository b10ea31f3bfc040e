"""The maze in a window."""

from collections.abc import Sequence

import numpy as np
import pygame

from rlexp.core.batched import LENGTH
from rlexp.core.scene import Scene
from rlexp.envs.gridworlds.maze.env import DOWN, LEFT, RIGHT, UP, MazeEnv

_SIDE_PX, _MARGIN_PX = 600, 20
_FLOOR, _WALL, _TRAIL, _GOAL, _AGENT = "#f4f1ea", "#22262c", "#f0b9a8", "#3fa55f", "#d6452c"
_KEYS = {pygame.K_UP: UP, pygame.K_DOWN: DOWN, pygame.K_LEFT: LEFT, pygame.K_RIGHT: RIGHT}


class MazeScene(Scene):
    keys_help = "arrows: move"

    def __init__(self, env: MazeEnv) -> None:
        self.env, layout = env, env.layout
        self.cell_px = _SIDE_PX / max(layout.walls.shape)
        height, width = (round(n * self.cell_px) + 2 * _MARGIN_PX for n in layout.walls.shape)
        self.size = (width, height)
        self.steps_per_s = max(6.0, layout.optimal_length / 20)
        self._trail: list[list[float]] = []
        self._background = pygame.Surface(self.size)
        self._background.fill(_FLOOR)
        for start, end in self._pixels(layout.walls.segments()):
            pygame.draw.line(self._background, _WALL, start, end, max(1, round(self.cell_px / 14)))
        self._disc(self._background, self._pixels(np.add(layout.goal, 0.5)), _GOAL, 0.36)

    def draw(self, surface: pygame.Surface) -> None:
        here = self._pixels(self.env.frame[0] + 0.5)
        if self.env.totals[0, LENGTH] == 0:
            self._trail.clear()
        if self._trail[-1:] != [here]:
            self._trail.append(here)
        surface.blit(self._background, (0, 0))
        if len(self._trail) > 1:
            pygame.draw.lines(surface, _TRAIL, False, self._trail, max(1, round(self.cell_px / 8)))
        self._disc(surface, here, _AGENT, 0.26)

    def keyboard_action(self, pressed: Sequence[bool]) -> int | None:
        return next((action for key, action in _KEYS.items() if pressed[key]), None)

    def _pixels(self, places: np.ndarray) -> list:
        return (_MARGIN_PX + places[..., ::-1] * self.cell_px).tolist()

    def _disc(self, surface: pygame.Surface, centre: list, colour: str, cells: float) -> None:
        pygame.draw.aacircle(surface, colour, centre, max(3.0, cells * self.cell_px))
