"""MiniGrid in a window, drawn by the package."""

from collections.abc import Sequence
from typing import Any

import pygame

from rlexp.core.scene import Scene
from rlexp.envs.gridworlds.minigrid import rooms
from rlexp.envs.gridworlds.minigrid.package import make_native_env

_SIDE_PX = 704
_KEYS = (pygame.K_LEFT, pygame.K_RIGHT, pygame.K_UP, pygame.K_p, pygame.K_d, pygame.K_t)


class MiniGridScene(Scene):
    steps_per_s = 5.0
    keys_help = "left / right: turn    up: forward; P: pick up    D: drop    T: toggle"

    def __init__(self, env: Any) -> None:
        self.env = env
        self.is_compiled = not hasattr(env, "natives")
        self.native = make_native_env(rooms.ID) if self.is_compiled else env.natives[0]
        self.tile_px = min(64, _SIDE_PX // max(self.native.width, self.native.height))
        self.size = (self.native.width * self.tile_px, self.native.height * self.tile_px)

    def draw(self, surface: pygame.Surface) -> None:
        if self.is_compiled:
            self.native.reset(seed=int(self.env.layouts.seeds[self.env.layout[0]]))
            _arrange(self.native, self.env.worlds[0])
        picture = self.native.get_frame(highlight=False, tile_size=self.tile_px)
        surface.blit(pygame.surfarray.make_surface(picture.swapaxes(0, 1)), (0, 0))
        if self.native.carrying:  # the package does not show it
            tile = self.native.grid.render_tile(self.native.carrying, tile_size=self.tile_px)
            surface.blit(pygame.surfarray.make_surface(tile.swapaxes(0, 1)), (0, 0))

    def keyboard_action(self, pressed: Sequence[bool]) -> int | None:
        allowed = _KEYS[: self.env.single_action_space.n]
        return next((action for action, key in enumerate(allowed) if pressed[key]), None)


def _arrange(native: Any, world: Any) -> None:
    """Bring a freshly reset package to the state of `world`, in its own colours."""
    cells = native.grid.grid
    objects = {obj.type: obj for obj in cells if obj}
    cells[:] = [obj if obj and not obj.can_pickup() else None for obj in cells]
    for name in ("ball", "key", "box"):
        if world[name] == rooms.CARRIED:
            native.carrying = objects[name]
        elif world[name] != rooms.DESTROYED:
            cells[world[name]] = objects[name]
    objects["door"].is_locked = world["door_state"] == rooms.LOCKED
    objects["door"].is_open = world["door_state"] == rooms.OPEN
    native.agent_pos = divmod(int(world["agent"]), rooms.COLUMNS)[::-1]
    native.agent_dir = int(world["heading"])
