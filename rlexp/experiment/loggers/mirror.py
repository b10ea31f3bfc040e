"""Keeps one run's record at a service up to date with its folder."""

import json
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from rlexp.core.files import write_text
from rlexp.experiment.folder import RunFolder
from rlexp.experiment.identity import digest
from rlexp.experiment.loggers.record import Record, Snapshot
from rlexp.experiment.loggers.settings import Logger


class Mirror:
    """The run's `loggers/` keeps the record's id, and a digest of what it was closed with."""

    def __init__(self, folder: RunFolder, logger: Logger, kind: type[Record]) -> None:
        self.folder, self.logger, self._kind = folder, logger, kind
        self.place = ""  # once it has a record
        self._record: Record | None = None  # while it is open
        self._sent_stamp: object = None

    def is_behind(self) -> bool:
        has_stopped = self._record is not None and not self.folder.is_busy()  # a kill edits no file
        return self.folder.has_summary() and (has_stopped or self._stamp() != self._sent_stamp)

    def update(self) -> None:
        stamp, run = self._stamp(), Snapshot.of(self.folder, self.logger)
        with suppress(Timeout):  # another command is sending this run
            if record := self._record or self._open(run):
                record.add_rows(run)
                if run.status != "running":
                    record.close(run)
                    self._save(closed_with=self._digest(run))
                    self._record = None
                    self._lock.release()
            self._sent_stamp = stamp

    def _open(self, run: Snapshot) -> Record | None:
        """None if the record already holds all of `run`."""
        root, here = self.folder.path.parents[2], Path.cwd()
        root = root.relative_to(here) if root.is_relative_to(here) else root
        record = self._kind(self.logger, run, root)
        name = f"{self.logger.service}-{digest(record.destination, 6)}"
        self._file = self.folder.path / "loggers" / f"{name}.json"
        self._file.parent.mkdir(exist_ok=True)
        self._lock, self.place = FileLock(self._file.with_name(f".{name}.lock")), record.place
        self._lock.acquire(blocking=False)
        try:
            known = json.loads(self._file.read_bytes()) if self._file.exists() else {}
            known = known if known and record.exists(known["id"]) else {}
            if known.get("closed_with") != self._digest(run):
                self._id = record.open(run, known.get("id"))
                self._save(closed_with=None)
                self._record = record
        finally:
            if self._record is None:
                self._lock.release()
        return self._record

    def _save(self, closed_with: str | None) -> None:
        write_text(self._file, json.dumps({"id": self._id, "closed_with": closed_with}))

    def _digest(self, run: Snapshot) -> str:
        return digest([run, self.logger.model_dump(exclude={"timeout_s"}), self.place])

    def _stamp(self) -> object:
        files = [self.folder.path / name for name in ("summary.json", "progress.csv")]
        return [(file.stat().st_mtime_ns, file.stat().st_ino) for file in files if file.exists()]
