"""Helpers for text: safe file names, dotted keys, and lists in messages."""

import os
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any


def slug(text: str, longest: int = 80) -> str:
    """A file name that needs no quoting in any shell."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.sub(r"[^\w.+-]+", "_", plain)[:longest].strip("_.-") or "run"


def folder_name(text: str) -> str:
    """The user's own name for one folder, which cannot lead out of its parent."""
    on_windows = r'|[:*?"<>|]' if os.name == "nt" else ""
    return re.sub(rf"[/\\\x00-\x1f]|^\.{on_windows}", "_", text)


def dotted(tree: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested dictionaries as one, with keys as they are typed: `agent.epsilon.end`."""
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        name = f"{prefix}{key}"
        flat |= dotted(value, f"{name}.") if isinstance(value, Mapping) else {name: value}
    return flat


def listed(words: Sequence[str], max_words: int = 5) -> str:
    more = f" and {len(words) - max_words:,} more" if len(words) > max_words else ""
    return ", ".join(words[:max_words]) + more
