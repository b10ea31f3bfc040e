"""Fills the cache of generated tracks from a second process, while this one does other work."""

import subprocess
import sys
from collections.abc import Callable, Sequence

from rlexp.core.files import PACKAGE_DIR
from rlexp.envs.racing.tracks import generator


def generate_during(source: str | Sequence[str], work: Callable[[], object]) -> None:
    """Does nothing, not even `work`, if the cache holds the generated sets that `source` names."""
    items = [source] if isinstance(source, str) else source
    names = [name for name in generator.SET_SEEDS if name in items]
    if all(map(generator.is_cached, names)):
        return
    script = f"from {generator.__name__} import load_set; [*map(load_set, {names})]"
    # Whatever it fails at, `load_set` does again in this process, and reports.
    with subprocess.Popen(
        [sys.executable, "-c", script], cwd=PACKAGE_DIR.parent, stderr=subprocess.DEVNULL
    ) as process:
        try:
            work()
            process.wait()
        finally:
            process.kill()
