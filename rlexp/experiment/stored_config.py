"""The config of a stored run, which may have been moved, and may come from anyone."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from rlexp.core.trust import distrust
from rlexp.experiment.folder import RunFolder


def stored_tree(folder: RunFolder) -> dict[str, Any]:
    """Ready for `build_config`, with the task's paths as they now stand."""
    folder.read_summary()  # refuses a newer format
    distrust(folder.path)
    tree = folder.read_config()
    places = [*folder.path.resolve().parents, Path.cwd()]
    return tree | {"env": _relocated(tree.get("env"), places)}


def _relocated(value: Any, places: list[Path]) -> Any:
    """A path that leads nowhere is looked for around the run, by the longest end of it."""
    if isinstance(value, dict):
        return {key: _relocated(item, places) for key, item in value.items()}
    if isinstance(value, list):
        return [_relocated(item, places) for item in value]
    with suppress(OSError, ValueError):  # text that can be no path
        if isinstance(value, str) and (path := Path(value)).is_absolute() and not path.exists():
            ends = (Path(*path.parts[start:]) for start in range(1, len(path.parts)))
            options = (place / end for end in ends for place in places if place != place.parent)
            return str(next(filter(Path.exists, options), value))
    return value
