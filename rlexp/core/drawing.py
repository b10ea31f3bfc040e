"""What `watch` and `play` ask of a task's picture."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
import pygame


class Scene(ABC):
    """Draws slot 0 of a batched environment."""

    size: tuple[int, int] = (800, 600)  # in pixels
    steps_per_s: float = 10.0  # at natural speed
    keys_help: str = ""

    @abstractmethod
    def draw(self, surface: pygame.Surface) -> None: ...

    def keyboard_action(self, pressed: Sequence[bool]) -> np.ndarray | int | None:
        """The action that the held keys ask for, if any."""
        return None

    def picture(self) -> np.ndarray:
        """The scene as (height, width, 3) bytes."""
        pygame.font.init()
        surface = pygame.Surface(self.size)
        self.draw(surface)
        return pixels(surface)


def pixels(surface: pygame.Surface) -> np.ndarray:
    rows = np.frombuffer(bytearray(pygame.image.tobytes(surface, "RGB")), np.uint8)
    return rows.reshape(surface.get_height(), surface.get_width(), 3)
