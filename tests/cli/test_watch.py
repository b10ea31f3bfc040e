from collections import defaultdict

import imageio_ffmpeg
import pygame
import pytest
from PIL import Image

from rlexp.cli.views.viewer import Viewer
from rlexp.experiment.saved_agent import SavedAgent

LINE = "episodes=1 suite=test env.tracks.validation=builtin"


def viewer_of(run, playlist):
    agent = SavedAgent.open(run)
    return Viewer([agent], [agent.config], agent.config.chosen_suites()[0], playlist, 1.0)


def test_it_shows_the_very_episode_that_was_scored(cli):
    result = cli(f"{LINE} agent=ppo train.steps=1e5 train.validations=1")
    viewer = viewer_of(result.folder, [(3, 0)])
    while not viewer.is_over:
        viewer.step()
    row = result.table("episodes.csv").iloc[3]
    assert viewer.env.totals[0, :2].tolist() == pytest.approx(
        [row["return"], row["length"]], rel=1e-12
    )


def test_videos_need_no_display(cli):
    result, ghost = cli(f"{LINE} agent=pursuit"), cli(f"{LINE} agent=pursuit env/car=dynamic")
    assert cli("watch video=a.mp4 speed=20 camera=track", result.folder, ghost.folder).code == 0
    assert cli("watch video=a.gif speed=20", result.folder).code == 0
    lap_s = result.table("episodes.csv")["lap_time_s"][0]
    assert imageio_ffmpeg.count_frames_and_secs("a.gif")[1] == pytest.approx(
        lap_s / 20 + 1, abs=0.2
    )
    assert imageio_ffmpeg.count_frames_and_secs("a.mp4")[0] > 30
    with Image.open("a.gif") as gif:
        assert len(gif.convert("RGB").getcolors(2**16)) > 10
    assert "No episode" in cli("watch failures=true video=b.gif", result.folder).err


def test_a_gymnasium_task_is_drawn_by_its_own_renderer(cli, workdir):
    cli("env=cartpole agent=random")
    assert cli("watch runs video=a.mp4 failures=true clips=2").code == 0
    assert imageio_ffmpeg.count_frames_and_secs("a.mp4")[0] > 50


def test_held_keys_take_over_and_the_window_obeys_its_keys(cli, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    viewer = viewer_of(cli(f"{LINE} agent=pursuit").folder, [(0, 0), (1, 0)])
    viewer.step(defaultdict(bool, {pygame.K_LEFT: True, pygame.K_DOWN: True}))
    assert viewer.env.cars[["steering_command", "pedal_command"]].item() == (1, -1)

    keys = iter([pygame.K_SPACE, pygame.K_n, pygame.K_PERIOD, pygame.K_c, pygame.K_ESCAPE])
    monkeypatch.setattr(pygame.event, "get", lambda: [pygame.Event(pygame.KEYDOWN, key=next(keys))])
    viewer.show()
    assert viewer.env.cars[["track", "steps"]].item() == (1, 1) and not viewer.scene.following


@pytest.mark.parametrize(
    ("line", "message"),
    [("", "no display"), ("video=a.avi", ".gif or .mp4"), ("case=cartpole", "Did you mean")],
)
def test_bad_input(cli, monkeypatch, line, message):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"):
        monkeypatch.delenv(name, raising=False)
    cli("env=cartpole agent=random episodes=1")
    result = cli(f"watch runs {line}")
    assert result.code == 2 and message in result.err
