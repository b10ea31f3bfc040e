"""The logger's process. It reads runs to follow from its input, and writes how it fared."""

import importlib
import os
import pickle
import shutil
import signal
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

import psutil

from rlexp.experiment.folder import RunFolder
from rlexp.experiment.loggers.mirror import Mirror
from rlexp.experiment.loggers.record import Record
from rlexp.experiment.loggers.settings import URL_PASSWORD, Logger

_POLL_S = 2.0
_RETRY_S = 30.0
_MAX_ERROR_CHARS = 300


class Sender:
    """Sends in a thread of its own, because a call of a library may never return."""

    def __init__(self, warnings: IO[str]) -> None:
        self.mirrors: dict[Path, Mirror] = {}
        self.problem = ""  # the latest
        self._complete: set[Mirror] = set()  # in the last round
        self._warnings, self._has_warned = warnings, False
        self._last_round, self._progressed_at = threading.Event(), time.monotonic()
        self._thread = threading.Thread(target=self._send_until_the_end, daemon=True)
        self._thread.start()

    def follow(self, path: Path, logger: Logger) -> None:
        if path not in self.mirrors:
            self.mirrors[path] = Mirror(RunFolder(path), logger, _record_class(logger.service))

    def finish(self) -> Iterator[str]:
        """Waits for as long as runs keep arriving. Gives a line for each place, and any failure."""
        mirrors = [mirror for mirror in self.mirrors.values() if mirror.folder.has_summary()]
        timeout_s = max((mirror.logger.timeout_s for mirror in mirrors), default=0.0)
        self._progressed_at = time.monotonic()
        self._last_round.set()
        while self._thread.is_alive() and time.monotonic() < self._progressed_at + timeout_s:
            self._thread.join(0.1)
        unsent = [mirror for mirror in mirrors if mirror not in self._complete]
        places = Counter((m.logger.service, m.place) for m in mirrors if m in self._complete)
        for (service, place), count in places.items():
            yield f"logger={service}: {count:,} run{'s' * (count > 1)} in {place}"
        if unsent:
            cause = self.problem or f"No answer within logger.timeout_s={timeout_s:g}."
            yield (
                f"Warning: logger={unsent[0].logger.service} could not send {len(unsent):,} of "
                f"{len(mirrors):,} runs. {cause} Their folders hold everything, and the same "
                "command sends them without training them again."
            )

    def _send_until_the_end(self) -> None:
        while True:
            is_last = self._last_round.is_set()
            pause_s = _POLL_S
            for mirror in list(self.mirrors.values()):
                if not self._send(mirror):
                    pause_s = _RETRY_S
                elif is_last:
                    self._complete.add(mirror)
            if is_last:
                return
            self._last_round.wait(pause_s)

    def _send(self, mirror: Mirror) -> bool:
        try:
            if mirror.is_behind():
                mirror.update()
                self._progressed_at = time.monotonic()
        except Exception as error:  # whatever the library raises
            text = " ".join(URL_PASSWORD.sub("", f"{type(error).__name__}: {error}").split())
            self.problem = f"{text[:_MAX_ERROR_CHARS].removesuffix('.')}."
            if not self._has_warned and not self._last_round.is_set():
                self._has_warned = True
                line = f"Warning: logger={mirror.logger.service} failed, and will try again."
                with suppress(OSError):
                    print(line, self.problem, file=self._warnings, flush=True)
            return False
        return True


def _record_class(service: str) -> type[Record]:
    module = importlib.import_module(f"rlexp.experiment.loggers.{service}_record")
    return getattr(module, f"{service.title()}Record")


def main() -> None:
    requests, outcome = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w", encoding="utf-8")
    sender = Sender(os.fdopen(os.dup(2), "w", encoding="utf-8"))
    for descriptor in range(3):  # the libraries neither print nor prompt
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows has no sessions to keep Ctrl-C away
    os.environ["TMPDIR"] = tempfile.tempdir = scratch = tempfile.mkdtemp()  # W&B leaves files
    try:
        with suppress(EOFError):  # the command was killed
            while request := pickle.load(requests):
                sender.follow(*request)
        print(*sender.finish(), sep="\n", file=outcome, flush=True)
    except Exception as error:  # a broken installation
        print(
            f"Warning: the logger failed. {type(error).__name__}: {error}", file=outcome, flush=True
        )
    finally:
        for helper in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                helper.kill()
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)  # the libraries' exit handlers would wait for the server again


if __name__ == "__main__":
    main()
