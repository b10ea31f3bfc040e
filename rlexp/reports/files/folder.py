"""The report's folder. It remembers its own files, so that it removes no others."""

import csv
import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from rlexp.core.files import atomic_write, write_text
from rlexp.core.text import spreadsheet_safe
from rlexp.reports.tables.table import Datum

_MANIFEST = ".manifest.json"


class ReportFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._files: dict[str, str] = {}  # name -> a digest of what it was made from
        try:
            self._earlier = dict(json.loads((path / _MANIFEST).read_bytes()))
        except (OSError, ValueError, TypeError):
            self._earlier = {}

    def write(self, name: str, content: str | bytes, source: str = "") -> None:
        with atomic_write(self.path / name) as file:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
        self._files[name] = source

    def keep(self, names: Sequence[str], source: str) -> bool:
        """Keep the earlier report's files, if it made them all from the same source."""
        if all(self._earlier.get(n) == source and (self.path / n).is_file() for n in names):
            self._files |= dict.fromkeys(names, source)
            return True
        return False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error is not None:  # what is left of the earlier report is still ours to remove
            self._files = self._earlier | self._files
        for path in self.path.glob("*"):
            if path.name in self._earlier and path.name not in self._files and path.is_file():
                path.unlink(missing_ok=True)
        write_text(self.path / _MANIFEST, json.dumps(self._files, indent=1))


def tidy_csv(data: Sequence[Datum]) -> str:
    text = io.StringIO()
    columns = list(dict.fromkeys(column for datum in data for column in datum))
    writer = csv.writer(text, lineterminator="\n")
    rows: list[list[Any]] = [[datum.get(column) for column in columns] for datum in data]
    for row in (columns, *rows):
        writer.writerow([spreadsheet_safe(v) if isinstance(v, str) else v for v in row])
    return text.getvalue()
