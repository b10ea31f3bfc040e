"""Reads a small text file in the encodings that editors and spreadsheets save."""

from pathlib import Path

import charset_normalizer

from rlexp.core.errors import InputError
from rlexp.core.files import read_limited
from rlexp.core.limits import MAX_BYTES


def read_users_text(path: Path, option: str) -> str:
    """`option` is the key that named the file."""
    if not path.exists():
        raise InputError(f"{option}={path}: there is no such file.")
    encodings = ["utf_8", "utf_16", "cp1252"]
    content = read_limited(path, MAX_BYTES)
    found = charset_normalizer.from_bytes(content, cp_isolation=encodings, threshold=1.1).best()
    if found is None or "\0" in str(found):
        raise InputError(f"{path} is not a text file. Save it as plain UTF-8 text.")
    return str(found).replace("\r\n", "\n").replace("\r", "\n")
