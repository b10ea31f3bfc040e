"""The versions of installed libraries, by the names under which they are imported.

`importlib.metadata.packages_distributions` reads every package's list of files, which takes longer
than a small run may spend. This reads one only where the folder's name does not tell.
"""

import platform
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path


def version_of(top_level: str) -> str | None:
    found = _installed().get(top_level)
    return found and found[1]


def loaded_versions() -> dict[str, str]:
    """Of Python, and of each library that this process has imported."""
    loaded = {name.partition(".")[0] for name in list(sys.modules)}
    found = dict(sorted(pair for name, pair in _installed().items() if name in loaded))
    return {"python": platform.python_version(), **found}


@cache
def _installed() -> dict[str, tuple[str, str]]:
    """The name and the version of the distribution that each top-level module comes from."""
    found: dict[str, tuple[str, str]] = {}
    for folder in map(Path, sys.path):
        for info in sorted(folder.glob("*.dist-info")):
            name, _, version = info.stem.lower().partition("-")
            for top_level in _top_levels(info, name):
                found.setdefault(top_level, (name.replace("_", "-"), version))
    return found


def _top_levels(info: Path, name: str) -> set[str]:
    with suppress(OSError):
        return set((info / "top_level.txt").read_text("utf-8").split())
    with suppress(OSError):
        if not (info.parent / name).is_dir():
            files = (info / "RECORD").read_text("utf-8")
            return {name, *re.findall(r"^(\w+)(?:/__init__)?\.py,", files, re.MULTILINE)}
    return {name}
