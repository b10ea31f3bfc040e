"""Shows a Gymnasium task through its own renderer."""

import warnings
from collections.abc import Sequence

import numpy as np
import pygame
from gymnasium.spaces import Discrete

from rlexp.core.errors import InputError
from rlexp.core.plugins import describe
from rlexp.core.scene import Scene
from rlexp.envs.gym.env import GymEnv

_NO_OPENGL = (
    "MuJoCo found no OpenGL. With no display, install OSMesa (on Debian or Ubuntu: apt install "
    "libosmesa6) and run the command with MUJOCO_GL=osmesa, or on a GPU with MUJOCO_GL=egl."
)


class GymScene(Scene):
    def __init__(self, env: GymEnv) -> None:
        envs, slot, name = env.groups[0].envs, env.shown_slot, env.task.id
        if "rgb_array" not in envs[slot].metadata.get("render_modes", ()):
            raise InputError(f"env.id={name} cannot be drawn. Give it the render mode rgb_array.")
        envs[slot].close()
        self.shown = envs[slot] = env.task.make_one(render_mode="rgb_array")
        self.shown.reset(seed=0)
        try:
            with warnings.catch_warnings(action="ignore"):
                self.size = self._render().get_size()
        except Exception as error:  # whatever the task's renderer raises
            is_mujoco = hasattr(self.shown.unwrapped, "mujoco_renderer")
            problem = _NO_OPENGL if is_mujoco else f"{describe(error)}. Check its `render` method."
            raise InputError(f"env.id={name} cannot be drawn: {problem}") from error
        self.steps_per_s = self.shown.metadata.get("render_fps") or env.render_fps
        self.actions = env.interface.actions
        self.keys_help = "arrows: first and last action"
        if isinstance(self.actions, Discrete):
            self.keys_help += "; 0-9: that action"
        else:
            self.idle_action = np.clip(0, self.actions.low, self.actions.high)

    def draw(self, surface: pygame.Surface) -> None:
        surface.blit(self._render(), (0, 0))

    def keyboard_action(self, pressed: Sequence[bool]) -> np.ndarray | int | None:
        left, right = pressed[pygame.K_LEFT], pressed[pygame.K_RIGHT]
        if not isinstance(self.actions, Discrete):
            return self.actions.low if left else self.actions.high if right else None
        count = int(self.actions.n)
        digits = [k for k in range(min(count, 10)) if pressed[pygame.K_0 + k]]
        return 0 if left else count - 1 if right else next(iter(digits), None)

    def _render(self) -> pygame.Surface:
        return pygame.surfarray.make_surface(np.asarray(self.shown.render()).swapaxes(0, 1))
