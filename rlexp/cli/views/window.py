"""Where frames go: a PyGame window, or a GIF or MP4 file."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import imageio_ffmpeg
import pygame

from rlexp.core.errors import InputError
from rlexp.core.outputs import write_output

_GIF_FILTER = "split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1:dither=none"
VIDEO_FORMATS: dict[str, dict[str, Any]] = {
    ".gif": {"codec": "gif", "pix_fmt_out": "pal8", "output_params": ["-vf", _GIF_FILTER]},
    ".mp4": {"output_params": ["-crf", "23", "-preset", "veryfast"]},
}


@contextmanager
def open_window(size: tuple[int, int], title: str, otherwise: str = "") -> Iterator[pygame.Surface]:
    """`otherwise` is advice for a machine with no display."""
    displays = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")
    try:
        if sys.platform == "linux" and not any(map(os.environ.get, displays)):
            raise pygame.error("DISPLAY is not set")
        pygame.display.init()
        # With no display to be found, SDL falls back on a driver that shows nothing.
        if pygame.display.get_driver() == "offscreen" and "SDL_VIDEODRIVER" not in os.environ:
            raise pygame.error("it does not answer")
        pygame.font.init()
        surface = pygame.display.set_mode(size)
    except pygame.error as error:
        advice = f"Run this on a desktop{otherwise}."
        raise InputError(f"There is no display to open a window on ({error}). {advice}") from error
    pygame.display.set_caption(title)
    try:
        yield surface
    finally:
        pygame.display.quit()


@contextmanager
def open_video(
    path: Path, size: tuple[int, int], frames_per_s: float
) -> Iterator[Callable[[pygame.Surface], None]]:
    """Gives a function that adds a frame. Frames stream out, so length costs no memory."""
    suffix = path.suffix.lower()
    with write_output(path) as file, tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch, f"video{suffix}")
        encoder = imageio_ffmpeg.write_frames(
            str(draft), size, fps=frames_per_s, quality=None, macro_block_size=1,
            ffmpeg_log_level="error", **VIDEO_FORMATS[suffix],
        )  # fmt: skip
        encoder.send(None)
        try:
            yield lambda surface: encoder.send(pygame.image.tobytes(surface, "RGB"))
        finally:
            encoder.close()
        with draft.open("rb") as video:
            shutil.copyfileobj(video, file)
