"""From a file to a track."""

from pathlib import Path

from rlexp.core.errors import InputError
from rlexp.envs.racing.tracks.building import build_track
from rlexp.envs.racing.tracks.formats.documents import read_json, read_yaml
from rlexp.envs.racing.tracks.formats.tables import read_table
from rlexp.envs.racing.tracks.limits import MOST_BYTES
from rlexp.envs.racing.tracks.track import Track

_READERS = {".yaml": read_yaml, ".yml": read_yaml, ".json": read_json}


def read_track(path: Path) -> Track:
    try:
        layout = _READERS.get(path.suffix.lower(), read_table)(_text(path))
        return build_track(path.stem, layout)
    except InputError as error:
        raise InputError(f"Cannot use the track {path}: {error}") from error
    except OSError as error:
        raise InputError(f"Cannot read the track {path}: {error.strerror}.") from error


def _text(path: Path) -> str:
    if (size := path.stat().st_size) > MOST_BYTES:
        raise InputError(f"it takes {size / 1e6:.1f} MB, and the limit is {MOST_BYTES / 1e6:g} MB.")
    # All that matters is ASCII, so an accent in a title may be in any encoding.
    text = path.read_text("utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError("it is not UTF-8 text. From a spreadsheet, save it as CSV UTF-8.")
    if not text.strip():
        raise InputError("it is empty.")
    return text
