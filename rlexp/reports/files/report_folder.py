"""The report's folder. Nothing in it changes until the whole new report is ready."""

import json
from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock

from rlexp.core.errors import InputError
from rlexp.core.files import atomic_write, read_limited
from rlexp.core.outputs import OutputFolder

VIEW = "view.yaml"
_LOCK = ".rlexp.lock"
_ALWAYS_WRITTEN = ("summary.csv", "summary.tex", "tables.tex", "index.html")


class ReportFolder(OutputFolder):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._of_format_1 = [] if self.has_manifest else _unedited_files_of_format_1(path)
        self.adopt(self._of_format_1)

    def figures(self) -> list[str]:
        """The file names of the earlier report's figures."""
        return [n for n in self.names() if n.endswith((".png", ".pdf")) and self.is_ours(n)]

    def replace_report(self, files: Mapping[str, bytes], kept: Collection[str]) -> None:
        """Write `files`, and remove the earlier report's others, except those `kept`."""
        self.check_replaceable(files)
        for name in filter(self.is_ours, self._of_format_1):
            # Copying a folder resets its files' times, so an edit may have gone unnoticed.
            with atomic_write(self.path / "written-by-0.1.0" / name) as file:
                file.write((self.path / name).read_bytes())
        self.write(files, remove=[name for name in self.names() if name not in (*files, *kept)])


def check_report_folder(path: Path) -> None:
    """Raise InputError now, before any training, for a file that a report would have to replace.

    An edited view is not among them: see `choose_view`.
    """
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is in the way of the report's folder. Move it.")
    with lock_if_in_use(path):
        folder = ReportFolder(path)
        folder.check_replaceable([*_ALWAYS_WRITTEN, *(n for n in folder.names() if n != VIEW)])


def lock_if_in_use(path: Path) -> AbstractContextManager[object]:
    """For reading, which must not create the folder."""
    return report_lock(path) if (path / _LOCK).exists() else nullcontext()


def report_lock(path: Path) -> FileLock:
    """Launchers that end together must not take each other's files for the user's."""
    return FileLock(path / _LOCK)


def _unedited_files_of_format_1(path: Path) -> list[str]:
    """0.1.0 listed only their names, and wrote that list last."""
    with suppress(OSError, ValueError, TypeError, InputError):
        names = dict(json.loads(read_limited(manifest := path / ".manifest.json")))
        latest = manifest.stat().st_mtime + 2  # a copy of the folder takes a moment
        files = path.iterdir() if "tables.tex" in names else ()
        return [f.name for f in files if f.name in names and f.lstat().st_mtime <= latest]
    return []
