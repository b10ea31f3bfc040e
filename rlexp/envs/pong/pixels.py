"""The game's picture for an agent: what `scene` shows, in grey and 16 times smaller.

It is painted at that size, since drawing the whole picture and shrinking it takes milliseconds.
"""

import math

import numpy as np

from rlexp.core.jit import inner
from rlexp.envs.pong import game
from rlexp.envs.pong.settings import PICTURE

# In pixels of the whole picture. One unit is the height of the court.
UNIT_PX, MARGIN_PX, PADDLE_PX, BALL_PX = 560, 48, 12, 8
COURT, LINES, BALL = "#101820", "#39485a", "#ffffff"
SIDE_COLOURS = ("#5ab0ff", "#ffb454")

_COLUMNS, _SHRINK = PICTURE.shape[1], 16
_LEFT_PX, _RIGHT_PX = MARGIN_PX - BALL_PX, MARGIN_PX + game.WIDTH * UNIT_PX + BALL_PX
_TOP_PX, _BOTTOM_PX = MARGIN_PX - BALL_PX, MARGIN_PX + UNIT_PX + BALL_PX


def _grey(colour: str) -> float:
    """As Gymnasium's GrayscaleObservation weighs red, green and blue."""
    return float(np.dot(list(bytes.fromhex(colour[1:])), [0.2125, 0.7154, 0.0721]))


_COURT_GREY = _grey(COURT)
_LINE_GAIN, _BALL_GAIN = (_grey(colour) - _COURT_GREY for colour in (LINES, BALL))
_PADDLE_GAINS = tuple(_grey(colour) - _COURT_GREY for colour in SIDE_COLOURS)


@inner
def paint(features: np.ndarray, slots: np.ndarray, pictures: np.ndarray) -> None:
    """From each slot's `settings.FEATURES`, so a player on the right sees itself on the left."""
    for i in slots:
        picture, middle = pictures[i], (_LEFT_PX + _RIGHT_PX) / 2
        picture[:] = _COURT_GREY
        for wall in (_TOP_PX, _BOTTOM_PX):
            _add_box(picture, middle, wall + 1, _RIGHT_PX - _LEFT_PX, 2, _LINE_GAIN)
        for top in range(_TOP_PX + 10, _BOTTOM_PX - 10, 32):
            _add_box(picture, middle + 1, top + 7.5, 2, 15, _LINE_GAIN)
        for side, x in enumerate((_LEFT_PX - PADDLE_PX / 2, _RIGHT_PX + PADDLE_PX / 2)):
            y, length = MARGIN_PX + features[i, side] * UNIT_PX, 2 * game.HALF_PADDLE * UNIT_PX
            _add_box(picture, x, y, PADDLE_PX, length, _PADDLE_GAINS[side])
        x = MARGIN_PX + features[i, 2] * game.WIDTH * UNIT_PX
        side_px = BALL_PX * math.sqrt(math.pi)  # of a square with the ball's area
        _add_box(picture, x, MARGIN_PX + features[i, 3] * UNIT_PX, side_px, side_px, _BALL_GAIN)
        for k in range(len(picture)):
            picture[k] = np.floor(min(picture[k], np.float32(255)))


@inner
def _add_box(
    picture: np.ndarray, x: float, y: float, width: float, height: float, gain: float
) -> None:
    """Brighten each pixel by the share of it that a box, centred on (x, y), covers."""
    left, right = (x - width / 2) / _SHRINK, (x + width / 2) / _SHRINK
    top, bottom = (y - height / 2) / _SHRINK, (y + height / 2) / _SHRINK
    for row in range(int(top), math.ceil(bottom)):
        rows_share = min(bottom, row + 1) - max(top, row)
        for column in range(int(left), math.ceil(right)):
            share = rows_share * (min(right, column + 1) - max(left, column))
            picture[row * _COLUMNS + column] += gain * share
