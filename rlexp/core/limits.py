"""Limits on memory and on the size of YAML, so that absurd input is refused before it is loaded."""

from contextlib import suppress
from pathlib import Path

import psutil
import yaml

from rlexp.core.errors import InputError

MAX_BYTES, MAX_VALUES, MAX_NESTING = 1_000_000, 20_000, 32
FastLoader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def check_size(text: str, path: Path | str, max_values: int = MAX_VALUES) -> None:
    """Counts what an alias stands for each time, as composing will."""
    values, opened = 0, []
    sizes: dict[str | None, int] = {}
    for event in yaml.parse(text, FastLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
            sizes[event.anchor] = max_values  # an alias inside its own anchor never ends
            values += 1  # or aliases of empty lists would count for nothing
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = values - before
        elif isinstance(event, yaml.NodeEvent):
            values += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
            if not opened and isinstance(event, yaml.ScalarEvent) and event.value:
                raise InputError(f"{path} must hold `key: value` lines.")
        if values > max_values or len(opened) > MAX_NESTING:
            raise InputError(
                f"{path} has over {max_values:,} values or {MAX_NESTING} levels. Simplify it."
            )


def usable_memory_bytes() -> int:
    """The machine's, or less under `ulimit -v` or in a container."""
    limits = [psutil.virtual_memory().total]
    with suppress(AttributeError):  # not on every system
        limits.append(psutil.Process().rlimit(psutil.RLIMIT_AS)[0])
    with suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limit for limit in limits if limit > 0)
