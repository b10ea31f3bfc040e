"""Plays saved agents through a list of episodes: the task's scene, with the rewards beside it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pygame

from rlexp.cli.views.window import open_video, open_window
from rlexp.core.batched import FIRST_TERM, LENGTH, RETURN
from rlexp.core.scene import write
from rlexp.core.task import Suite, reset_policy
from rlexp.experiment.config import RunConfig
from rlexp.experiment.evaluation import Evaluator, start_episodes
from rlexp.experiment.saved_agent import SavedAgent

_PANEL_WIDTH, _MIN_HEIGHT, _LINE = 280, 480, 18
_BACKGROUND, _TEXT, _FAINT, _GAIN, _LOSS = "#15181d", "#e8eaed", "#8b939e", "#5ecb7a", "#f0665e"
_FRAMES_PER_S = 60
_MAX_VIDEO_FRAMES_PER_S = 30
_HOLD_S = 1.0  # on an episode's last frame
_KEYS = (
    "space: pause    . : one step",
    "N / B: next / back    R: again",
    "Tab: keyboard only    Esc: quit",
)


class Viewer:
    def __init__(
        self, agents: Sequence[SavedAgent], configs: Sequence[RunConfig], suite: Suite,
        playlist: list[tuple[int, int]], speed: float,
    ) -> None:  # fmt: skip
        self.agents, self.suite, self.playlist = agents, suite, playlist
        self.evaluators = [Evaluator(config, suite, num_envs=1) for config in configs]
        self.env = self.evaluators[0].env
        self.scene = self.env.task.scene(self.env)
        for agent, evaluator in zip(agents[1:], self.evaluators[1:], strict=True):
            self.scene.add_ghost(evaluator.env, agent.title)
        for agent, evaluator in zip(agents, self.evaluators, strict=True):
            evaluator.set_weights(agent.weights)
        self.steps_per_s = self.scene.steps_per_s * speed
        width, height = self.scene.size
        self.size = (width + width % 2 + _PANEL_WIDTH, max(height + height % 2, _MIN_HEIGHT))
        self.paused = self.manual = False
        self.start(0)

    @property
    def is_over(self) -> bool:
        return not any(evaluator.env.live[0] for evaluator in self.evaluators)

    def start(self, position: int) -> None:
        self.position = position % len(self.playlist)
        case, episode = np.array([self.playlist[self.position]]).T
        for evaluator in self.evaluators:
            start_episodes(evaluator.env, case, episode, evaluator.seed)
            reset_policy(evaluator.policy)

    def step(self, pressed: Sequence[bool] | None = None) -> None:
        """Held keys take over from the first agent."""
        typed = None if pressed is None else self.scene.keyboard_action(pressed)
        if self.manual and typed is None and (typed := self.scene.idle_action) is None:
            return
        for evaluator in self.evaluators:
            actions = evaluator.act()
            if typed is not None and evaluator.env is self.env:
                actions[0] = typed
            evaluator.env.play(actions)

    def record(self, path: Path, clips: int) -> None:
        stride = int(np.ceil(self.steps_per_s / _MAX_VIDEO_FRAMES_PER_S))
        frames_per_s, surface = self.steps_per_s / stride, pygame.Surface(self.size)
        with open_video(path, self.size, frames_per_s) as add_frame:
            for position in range(min(clips, len(self.playlist))):
                self.start(position)
                while not self.is_over:
                    add_frame(self.draw(surface))
                    for _ in range(stride):
                        self.step()
                self.draw(surface)
                for _ in range(max(1, round(_HOLD_S * frames_per_s))):
                    add_frame(surface)

    def show(self) -> None:
        with open_window(self.size, "rlexp", ", or write a file with video=lap.gif") as surface:
            clock, lag_s = pygame.time.Clock(), 0.0
            while self._handle_events():
                lag_s += min(clock.tick(_FRAMES_PER_S) / 1000, 0.1) * (not self.paused)
                while lag_s >= 1 / self.steps_per_s and not self.is_over:
                    lag_s -= 1 / self.steps_per_s
                    self.step(pygame.key.get_pressed())
                if self.is_over and lag_s > _HOLD_S:
                    lag_s = 0.0
                    self.start(self.position + 1)
                self.draw(surface, (*_KEYS, *self.scene.keys_help.split("; ")))
                pygame.display.flip()

    def _handle_events(self) -> bool:
        """Returns whether to go on."""
        moves = {pygame.K_n: 1, pygame.K_b: -1, pygame.K_r: 0}
        for event in pygame.event.get():
            key = event.key if event.type == pygame.KEYDOWN else None
            if event.type == pygame.QUIT or key == pygame.K_ESCAPE:
                return False
            if key == pygame.K_SPACE:
                self.paused = not self.paused
            elif key == pygame.K_PERIOD:
                self.paused = True
                self.step(pygame.key.get_pressed())
            elif key == pygame.K_TAB:
                self.manual = not self.manual
            elif key in moves:
                self.start(self.position + moves[key])
            elif key is not None:
                self.scene.key_pressed(key)
        return True

    def draw(self, surface: pygame.Surface, keys: Sequence[str] = ()) -> pygame.Surface:
        surface.fill(_BACKGROUND)
        self.scene.draw(surface.subsurface((0, 0), self.scene.size))
        env, (case, episode) = self.env, self.playlist[self.position]
        left, right = self.size[0] - _PANEL_WIDTH + 14, self.size[0] - 14
        state = "paused" if self.paused else "keyboard" if self.manual else ""
        if not env.live[0]:
            state = "success" if env.success[0] else "ended"
        write(surface, self.suite.cases[case][:26], _TEXT, 28, topleft=(left, 12))
        where = f"{self.suite.name}, episode {episode}, step {env.totals[0, LENGTH]:.0f}"
        write(surface, where, _FAINT, 18, topleft=(left, 38))
        write(surface, state, _TEXT, topleft=(left, 56))

        weighted, totals = env.terms[0] * env.weights, env.totals[0]
        rows = [("reward", weighted.sum(), totals[RETURN])]
        rows += [
            (term, weighted[k], totals[FIRST_TERM + k])
            for k, term in enumerate(env.task.reward_terms)
            if env.weights[k] != 0 and len(weighted) > 1
        ]
        write(surface, "step", _FAINT, 18, topright=(right - 70, 66))
        write(surface, "episode", _FAINT, 18, topright=(right, 66))
        for line, (name, now, total) in enumerate(rows):
            top = 86 + line * _LINE
            write(surface, name, _TEXT if now or total else _FAINT, topleft=(left, top))
            for value, edge in ((now, right - 70), (total, right)):
                colour = _GAIN if value > 0 else _LOSS if value < 0 else _FAINT
                text = f"{value:+.{3 if abs(value) < 10 else 1}f}" if value else "0"
                write(surface, text, colour, topright=(edge, top))
        for line, text in enumerate(reversed(keys)):
            write(surface, text, _FAINT, 18, bottomleft=(left, self.size[1] - 8 - line * 16))
        return surface
