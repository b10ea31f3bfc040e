"""Pong's options, and the features that a player observes."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from rlexp.core.errors import suggest
from rlexp.core.settings import Count, absolute
from rlexp.core.task import Feature
from rlexp.games.task import RIVAL, SELF, TwoPlayerGame

SCRIPTS = ("random", "simple", "strong")
FEATURES = (  # as the left player sees them; heights run from 0 at the top to 1
    Feature("paddle", 0, 1),
    Feature("other_paddle", 0, 1),
    Feature("ball_x", 0, 1),
    Feature("ball_y", 0, 1),
    Feature("ball_vx", -1, 1),
    Feature("ball_vy", -1, 1),
    Feature("ball_offset", -1, 1),  # paddle − ball_y
    # Where and how the ball will next reach a paddle's line, by the game's own rules.
    Feature("landing_y", 0, 1),
    Feature("landing_offset", -1, 1),  # paddle − landing_y
    Feature("landing_angle", -1, 1),  # in units of the steepest, 60°
    Feature("landing_steps", 0, 24, kind="integer"),
)
PICTURE = Feature("picture", 0, 255, 41 * 48, "pixels", (41, 48))


def _named_or_absolute(player: str) -> str:
    if player in (*SCRIPTS, SELF, RIVAL):
        return player
    # A stored config has absolute paths, and must open even if its opponent has gone.
    if not Path(player).is_absolute() and not (player and Path(player).expanduser().is_dir()):
        advice = suggest(player, (*SCRIPTS, SELF))
        raise ValueError(f"it is neither a player nor a run's folder. {advice}")
    return absolute(player)


def _checked(players: str | tuple[str, ...]) -> str | tuple[str, ...]:
    if isinstance(players, str):
        return _named_or_absolute(players)
    if not players:
        raise ValueError("a pool needs at least one player")
    return tuple(map(_named_or_absolute, players))


Pool = Annotated[str | tuple[str, ...], AfterValidator(_checked)]


class PongSettings(TwoPlayerGame):
    opponent: Pool = "simple"
    """Training opponent: random, simple, strong, self, a RUN, or a list to draw one from."""
    benchmark: Pool | None = None
    """Validation opponent; null for the training opponent, with strong in place of self."""
    action_repeat: Annotated[Count, Field(le=20)] = 1
    """Number of moves of 0.1 s for which each of the agent's actions is repeated."""
    pixels: bool = False
    """Show the agent only the game's picture, in grey and 48 × 41 pixels."""
