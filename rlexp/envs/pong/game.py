"""The rules of Pong, compiled. The court is 1.2 wide and 1 high, and y grows downward.

The ball is tested against a paddle where its step ends, not where it crossed the line. That
overshoot is all that makes `strong` beatable, so the step of 0.1 s is part of the game.
"""

import math

import numpy as np

from rlexp.core.jit import Record, inner
from rlexp.core.streams import draw_chance, draw_index, draw_uniform

WIDTH, MOVE_S = 1.2, 0.1
HALF_PADDLE, PADDLE_SPEED = 0.1, 0.5
BALL_SPEED = 1.3
MAX_SERVE_RAD, MAX_ANGLE_RAD = math.radians(15), math.radians(60)
ARRIVALS_FOR_DRAW = 51

LEFT, RIGHT = 0, 1
DOWN, STAY, UP = 0, 1, 2
RANDOM, SIMPLE, STRONG, LEARNT = 0, 1, 2, 3  # the first three as in `settings.SCRIPTS`
WIN, LOSS, DRAW, HIT, STUCK_HIT = range(5)  # as in `Pong.reward_terms`

GAME = np.dtype(
    [
        ("paddles", "f8", 2),  # their centres
        *((name, "f8") for name in ("x", "y", "vx", "vy")),
        ("landing_y", "f8"),
        ("landing_rad", "f8"),
        ("landing_move", "i4"),
        ("moves", "i4"),
        ("arrivals", "i4"),
        ("opponent", "i4"),  # an index into the pool
        ("mirrored", "?"),  # the left player sees and acts upside down
    ],
    align=True,
)


@inner
def serve(
    slots: np.ndarray, cases: np.ndarray, pool_size: int, mirror_probability: float,
    games: np.ndarray, streams: np.ndarray, frame: np.ndarray,
) -> None:  # fmt: skip
    for i in slots:
        game = games[i]
        game.paddles[LEFT] = game.paddles[RIGHT] = game.y = 0.5
        game.x, game.moves, game.arrivals = WIDTH / 2, 0, 0
        rightward = draw_chance(streams, i, 0.5)
        _launch(game, draw_uniform(streams, i, -MAX_SERVE_RAD, MAX_SERVE_RAD), rightward)
        game.mirrored = draw_chance(streams, i, mirror_probability)
        game.opponent = cases[i] if cases[i] >= 0 else draw_index(streams, i, pool_size)
        _observe(game, LEFT, frame, i)


@inner
def move(
    actions: np.ndarray, learnt_actions: np.ndarray, kinds: np.ndarray, playing: np.ndarray,
    games: np.ndarray, streams: np.ndarray, frame: np.ndarray, terms: np.ndarray,
    over: np.ndarray, won: np.ndarray,
) -> None:  # fmt: skip
    """One move of 0.1 s in each game that is `playing`. It adds to `terms`."""
    for i in range(len(games)):
        if not playing[i]:
            continue
        game, opponent_action = games[i], learnt_actions[i]
        if kinds[game.opponent] != LEARNT:
            opponent_action = _scripted_action(kinds[game.opponent], game, RIGHT, streams, i)
        _move_paddle(game, LEFT, UP - actions[i] if game.mirrored else actions[i])
        _move_paddle(game, RIGHT, opponent_action)
        game.moves += 1
        last_x = game.x
        game.x, game.y, game.vy = _move_ball(game.x, game.y, game.vx, game.vy)
        over[i] = won[i] = False
        if _has_arrived(game.x):
            game.arrivals += 1
            side = LEFT if game.x == 0.0 else RIGHT
            offset = game.y - game.paddles[side]
            if game.arrivals == ARRIVALS_FOR_DRAW:
                terms[i, DRAW], over[i] = 1.0, True
            elif abs(offset) < HALF_PADDLE:
                # A ball sent into a corner's wall goes nowhere, and arrives again at once.
                terms[i, STUCK_HIT if game.x == last_x else HIT] += side == LEFT
                angle_rad = 0.6 * game.landing_rad + 1.2 * math.atan(offset / HALF_PADDLE)
                _launch(game, min(max(angle_rad, -MAX_ANGLE_RAD), MAX_ANGLE_RAD), side == LEFT)
            else:
                terms[i, LOSS if side == LEFT else WIN] = 1.0
                over[i], won[i] = True, side == RIGHT
        _observe(game, LEFT, frame, i)


@inner
def view(games: np.ndarray, slots: np.ndarray, side: int, obs: np.ndarray) -> None:
    """Fill a row of `obs` for each of `slots`, as the player on `side` sees it."""
    for row in range(len(slots)):
        _observe(games[slots[row]], side, obs, row)


@inner
def scripted_actions(
    kind: int, side: int, games: np.ndarray, streams: np.ndarray, actions: np.ndarray
) -> None:
    for i in range(len(games)):
        action = _scripted_action(kind, games[i], side, streams, i)
        actions[i] = UP - action if games[i].mirrored and side == LEFT else action


@inner
def _move_paddle(game: Record, side: int, action: int) -> None:
    centre = game.paddles[side] - (action - STAY) * (PADDLE_SPEED * MOVE_S)
    game.paddles[side] = min(max(centre, HALF_PADDLE), 1 - HALF_PADDLE)


@inner
def _has_arrived(x: float) -> bool:
    return x == 0.0 or x == WIDTH


@inner
def _move_ball(x: float, y: float, vx: float, vy: float) -> tuple[float, float, float]:
    """The ball's x, y and vy one move on. It stops at a wall, and loses the rest of the move."""
    next_y, flight_s = y + vy * MOVE_S, MOVE_S
    at_wall = next_y <= 0.0 or next_y >= 1.0
    if at_wall:
        next_y = 0.0 if next_y <= 0.0 else 1.0
        flight_s = (next_y - y) / vy
    x = min(max(x + vx * flight_s, 0.0), WIDTH)
    return x, next_y, -vy if at_wall and not _has_arrived(x) else vy


@inner
def _launch(game: Record, angle_rad: float, rightward: bool) -> None:
    """Send the ball off, and follow it to its landing: no paddle can alter its flight."""
    game.vx = BALL_SPEED * math.cos(angle_rad) * (1.0 if rightward else -1.0)
    game.vy = BALL_SPEED * math.sin(angle_rad)
    x, y, vy = _move_ball(game.x, game.y, game.vx, game.vy)
    moves = 1
    while not _has_arrived(x):
        x, y, vy = _move_ball(x, y, game.vx, vy)
        moves += 1
    game.landing_y, game.landing_move = y, game.moves + moves
    game.landing_rad = math.copysign(angle_rad, vy)


@inner
def _scripted_action(kind: int, game: Record, side: int, streams: np.ndarray, i: int) -> int:
    if kind == RANDOM:
        return draw_index(streams, i, 3)
    target = game.y
    if kind == STRONG:
        seconds = ((0.0 if side == LEFT else WIDTH) - game.x) / game.vx
        crossing = abs(game.y + seconds * game.vy)  # under 3.1, so two more reflections suffice
        crossing = abs(1 - abs(1 - crossing))
        crossing = 1 - abs(1 - crossing)
        target = crossing if (game.vx > 0) == (side == RIGHT) else 0.5
    centre = game.paddles[side]
    return STAY + (centre > target) - (centre < target)


@inner
def _observe(game: Record, side: int, obs: np.ndarray, row: int) -> None:
    """Write `settings.FEATURES`. The right player sees the court flipped, as if on the left."""
    top, down = (1.0, -1.0) if game.mirrored and side == LEFT else (0.0, 1.0)
    own = game.paddles[side]
    obs[row, 0] = top + down * own
    obs[row, 1] = top + down * game.paddles[1 - side]
    obs[row, 2] = (game.x if side == LEFT else WIDTH - game.x) / WIDTH
    obs[row, 3] = top + down * game.y
    obs[row, 4] = (game.vx if side == LEFT else -game.vx) / BALL_SPEED
    obs[row, 5] = down * game.vy / BALL_SPEED
    obs[row, 6] = down * (own - game.y)
    obs[row, 7] = top + down * game.landing_y
    obs[row, 8] = down * (own - game.landing_y)
    obs[row, 9] = down * game.landing_rad / MAX_ANGLE_RAD
    obs[row, 10] = game.landing_move - game.moves
