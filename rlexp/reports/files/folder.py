"""The report's folder. Nothing in it changes until the whole new report is at hand."""

import json
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

from filelock import FileLock

from rlexp.core.errors import InputError
from rlexp.core.files import atomic_write, read_limited
from rlexp.core.outputs import OutputFolder

_SOURCES = ".rlexp-figures.json"  # a digest of what each figure was drawn from
_LOCK = ".rlexp.lock"
_MANIFEST_OF_FORMAT_1 = ".manifest.json"
_COPY_OF_FORMAT_1 = "written-by-0.1.0"
_ALWAYS_WRITTEN = ("summary.csv", "summary.tex", "tables.tex", "index.html")
_FIGURES = (".png", ".pdf")


class ReportFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.outputs = path, OutputFolder(path)
        self.files: dict[str, bytes] = {}
        self._sources: dict[str, str] = {}
        self._earlier_sources = _read_names(path / _SOURCES)
        self._adopted = [] if self.outputs.has_manifest else _unedited_files_of_format_1(path)
        self.outputs.adopt(self._adopted)

    def add(self, name: str, content: str | bytes, source: str = "") -> None:
        self.files[name] = content.encode(errors="replace") if isinstance(content, str) else content
        self._sources |= {name: source} if source else {}

    def keep(self, names: Sequence[str], source: str) -> bool:
        """Take over the earlier report's files, if it made them all from the same source."""
        if all(self._earlier_sources.get(n) == source and self.outputs.is_ours(n) for n in names):
            for name in names:
                self.add(name, (self.path / name).read_bytes(), source)
            return True
        return False

    def earlier_figures(self) -> list[str]:
        """Those that are no part of this report."""
        return [name for name in self._left_over() if name.endswith(_FIGURES)]

    def write(self, *, keeps_figures: bool) -> None:
        """Write the new files, and remove those of the earlier report that it does without."""
        self.outputs.check_replaceable(self.files)
        for name in filter(self.outputs.is_ours, self._adopted):
            # Copying a folder resets its files' times, so an edit may have gone unnoticed.
            with atomic_write(self.path / _COPY_OF_FORMAT_1 / name) as file:
                file.write((self.path / name).read_bytes())
        kept = self.earlier_figures() if keeps_figures else []
        sources = {name: self._earlier_sources.get(name, "") for name in kept} | self._sources
        gone = [name for name in self._left_over() if name not in (*kept, _SOURCES)]
        self.outputs.write(self.files | {_SOURCES: json.dumps(sources, indent=1).encode()}, gone)

    def _left_over(self) -> list[str]:
        names = self.outputs.names()
        return [name for name in names if name not in self.files and self.outputs.is_ours(name)]


def check_report_folder(path: Path) -> None:
    """Raise InputError now, before any training, for a file that a report would have to replace."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is in the way of the report's folder. Move it.")
    with one_at_a_time(path) if (path / _LOCK).exists() else nullcontext():
        outputs = ReportFolder(path).outputs
        outputs.check_replaceable([*_ALWAYS_WRITTEN, *outputs.names()])


def one_at_a_time(path: Path) -> FileLock:
    """Launchers that end together must not take each other's files for the user's."""
    return FileLock(path / _LOCK)


def _read_names(path: Path) -> dict[str, str]:
    with suppress(OSError, ValueError, TypeError, InputError):
        return dict(json.loads(read_limited(path)))
    return {}


def _unedited_files_of_format_1(path: Path) -> list[str]:
    """0.1.0 listed only their names, and wrote that list last."""
    names = _read_names(manifest := path / _MANIFEST_OF_FORMAT_1)
    if "tables.tex" not in names:
        return []
    latest = manifest.stat().st_mtime + 2  # a copy of the folder takes a moment
    return [f.name for f in path.iterdir() if f.name in names and f.lstat().st_mtime <= latest]
