"""What `watch` and `play` ask of a task's picture."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pygame

from rlexp.core.errors import InputError


class Scene(ABC):
    """Draws slot 0 of a batched environment. It is made before the environment is reset."""

    size: tuple[int, int] = (800, 600)  # in pixels
    steps_per_s: float = 10.0  # at natural speed
    keys_help: str = ""
    idle_action: np.ndarray | int | None = None  # with no key held; None waits for one

    @abstractmethod
    def draw(self, surface: pygame.Surface) -> None: ...

    def keyboard_action(self, pressed: Sequence[bool]) -> np.ndarray | int | None:
        """The action that the held keys ask for, if any."""
        return None

    def key_pressed(self, key: int) -> None:  # noqa: B027
        """React to a key that only changes the picture."""

    def add_ghost(self, env: Any, label: str) -> None:
        """Also draw another environment of the task, which plays the same episode."""
        raise InputError("This task shows one run at a time. Name a single run.")

    def use_camera(self, name: str) -> None:
        raise InputError(f"camera={name}: this task has only one camera. Leave it out.")

    def picture(self) -> np.ndarray:
        """The scene as (height, width, 3) bytes."""
        pygame.font.init()
        surface = pygame.Surface(self.size)
        self.draw(surface)
        rows = np.frombuffer(bytearray(pygame.image.tobytes(surface, "RGB")), np.uint8)
        return rows.reshape(surface.get_height(), surface.get_width(), 3)


@cache
def _font(size: int) -> pygame.font.Font:
    pygame.font.init()
    return pygame.font.Font(None, size)


def write(
    surface: pygame.Surface, text: str, colour: Any, size: int = 20, **anchor: tuple[float, float]
) -> None:
    """Draw `text` with a point of its box, such as `topleft`, at the given place."""
    picture = _font(size).render(text, True, colour)
    surface.blit(picture, picture.get_rect(**anchor))
