"""`play`: Pong in a window, between any two players."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from rlexp.core.commands import Arguments
from rlexp.core.errors import InputError, suggest
from rlexp.core.settings import Positive, Settings, Whole
from rlexp.core.task import Player
from rlexp.envs.pong.task import SCRIPTS, Pong
from rlexp.experiment.saved_agent import SavedAgent

USAGE = """\
python -m rlexp play LEFT RIGHT      each is human, random, simple, strong or a RUN

  python -m rlexp play human strong
  python -m rlexp play human human speed=0.7

Up and down are A and Q on the left, and P and M or the arrows on the right. A lone human may
use any of them.
"""
_FRAMES_PER_S = 60


class Options(Settings):
    speed: Annotated[Positive, Field(le=100)] = 1.0
    """The playback speed, as a multiple of real time. The rules stay the same."""
    seed: Whole | None = None
    """The seed of the serves; null for new ones each time."""


def run(arguments: Arguments) -> None:
    words, options = arguments.words, arguments.options(Options, USAGE)
    if len(words) != 2:
        raise InputError("play takes two players, as in: python -m rlexp play human strong")
    names, players = zip(*map(_player, words), strict=True)

    import pygame

    from rlexp.cli.views.window import open_window
    from rlexp.envs.pong.live_match import LiveMatch

    match, paused = LiveMatch(names, players, options.seed), False
    otherwise = ", or write a file with: python -m rlexp watch RUN video=game.gif"
    with open_window(match.scene.size, "Pong", otherwise) as surface:
        clock = pygame.time.Clock()
        while True:
            events = pygame.event.get()
            keys = [event.key for event in events if event.type == pygame.KEYDOWN]
            if pygame.K_ESCAPE in keys or any(event.type == pygame.QUIT for event in events):
                break
            paused ^= pygame.K_SPACE in keys
            seconds = min(clock.tick(_FRAMES_PER_S) / 1000, 0.1) * options.speed
            match.advance(seconds * (not paused), pygame.key.get_pressed())
            match.draw(surface)
            pygame.display.flip()
    left, right = match.score
    print(f"{names[0]} {left} : {right} {names[1]}, and {match.draws} drawn.")


def _player(word: str) -> tuple[str, Player | None]:
    """The name to show, and for a run its policy."""
    if word in ("human", *SCRIPTS):
        return word, None
    if not Path(word).expanduser().is_dir():
        advice = suggest(word, ("human", *SCRIPTS))
        raise InputError(f"{word} is neither a player nor a run's folder. {advice}")
    saved = SavedAgent.open(word)
    config = saved.config
    if not isinstance(config.env, Pong):
        raise InputError(f"{word} is a run of env={config.env.name}. play needs one of env=pong.")
    if config.agent.name in SCRIPTS:
        return config.agent.name, None
    return saved.title, Player(saved.policy(), config.env)
