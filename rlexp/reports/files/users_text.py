"""Reads a small text file in the encodings that editors and spreadsheets save."""

import json
import re
from pathlib import Path

from rlexp.core.errors import InputError
from rlexp.core.files import read_limited
from rlexp.core.limits import MAX_BYTES


def read_users_text(path: Path, option: str) -> str:
    """`option` is the key that named the file."""
    if not path.exists():
        raise InputError(f"{option}={path}: there is no such file.")
    content = read_limited(path, MAX_BYTES)
    try:
        text = content.decode(json.detect_encoding(content))  # UTF-8, 16 or 32
    except UnicodeDecodeError:
        text = content.decode("cp1252", errors="replace")  # Excel's plain CSV
    if "\0" in text:
        raise InputError(f"{path} is not a text file. Save it as plain UTF-8 text.")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return re.sub(r"(?m)^```\w*$", "", text)  # as copied from a manual, with its fences
