"""Pong in a window."""

from collections.abc import Sequence

import numpy as np
import pygame

from rlexp.core.scene import Scene
from rlexp.envs.pong import game, pixels
from rlexp.envs.pong.env import PongEnv
from rlexp.envs.pong.pixels import BALL_PX, MARGIN_PX, PADDLE_PX, UNIT_PX

Keys = tuple[tuple[int, ...], tuple[int, ...]]  # those for up, and those for down
LEFT_KEYS: Keys = ((pygame.K_a,), (pygame.K_q,))
RIGHT_KEYS: Keys = ((pygame.K_p, pygame.K_UP), (pygame.K_m, pygame.K_DOWN))
ALL_KEYS: Keys = (LEFT_KEYS[0] + RIGHT_KEYS[0], LEFT_KEYS[1] + RIGHT_KEYS[1])


def action_for_keys(pressed: Sequence[bool], keys: Keys) -> int:
    up, down = (any(pressed[key] for key in group) for group in keys)
    return game.STAY + up - down


class PongScene(Scene):
    size = (round(game.WIDTH * UNIT_PX) + 2 * MARGIN_PX, UNIT_PX + 2 * MARGIN_PX)
    keys_help = "up / down, or A / Q: move"
    idle_action = game.STAY

    def __init__(self, env: PongEnv) -> None:
        self.env, self.steps_per_s = env, 1 / env.step_s

    def positions(self) -> np.ndarray:
        """The heights of the two paddles, then the ball's x and y."""
        state = self.env.games[0]
        return np.array([*state["paddles"], state["x"], state["y"]])

    def draw(self, surface: pygame.Surface) -> None:
        draw_court(surface, self.positions())

    def keyboard_action(self, pressed: Sequence[bool]) -> int | None:
        action = action_for_keys(pressed, ALL_KEYS)
        return None if action == game.STAY else action


def draw_court(surface: pygame.Surface, positions: np.ndarray) -> None:
    """The ball is a point, so the walls and paddles are drawn one radius further out."""
    *paddles_px, x_px, y_px = (MARGIN_PX + positions * UNIT_PX).tolist()
    court = pygame.Rect(MARGIN_PX, MARGIN_PX, round(game.WIDTH * UNIT_PX), UNIT_PX)
    court.inflate_ip(2 * BALL_PX, 2 * BALL_PX)
    surface.fill(pixels.COURT)
    for y in (court.top, court.bottom):
        pygame.draw.line(surface, pixels.LINES, (court.left, y), (court.right, y), 2)
    for y in range(court.top + 10, court.bottom - 10, 32):
        pygame.draw.line(surface, pixels.LINES, (court.centerx, y), (court.centerx, y + 14), 2)
    lefts = (court.left - PADDLE_PX, court.right)
    for left, centre, colour in zip(lefts, paddles_px, pixels.SIDE_COLOURS, strict=True):
        paddle = pygame.Rect(left, 0, PADDLE_PX, round(2 * game.HALF_PADDLE * UNIT_PX))
        paddle.centery = round(centre)
        pygame.draw.rect(surface, colour, paddle, border_radius=4)
    pygame.draw.aacircle(surface, pixels.BALL, (x_px, y_px), BALL_PX)
