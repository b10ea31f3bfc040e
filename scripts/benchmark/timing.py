"""What the benchmark's sections share: running commands, and stating what they took."""

import json
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

Table = list[list[str]]  # its first row is the header


class Timed(NamedTuple):
    seconds: float
    megabytes: float
    output: str
    cpu_seconds: float

    @property
    def folder(self) -> Path:
        return Path(re.search(r"Run folder: (.*)", self.output)[1])

    @property
    def summary(self) -> dict[str, Any]:
        return json.loads((self.folder / "summary.json").read_text())


def timed(*arguments: object, status: int = 0, **environment: str) -> Timed:
    """Runs Python with `arguments`, in the working folder."""
    command, began = [sys.executable, *map(str, arguments)], time.perf_counter()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, env=os.environ | environment, **pipes) as process:
        output = process.stdout.read()
        _, ending, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(ending) != status:
        sys.exit(f"{' '.join(command)} failed:\n{output}")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Timed(time.perf_counter() - began, megabytes, output, usage.ru_utime + usage.ru_stime)


def rlexp(line: str, status: int = 0, **environment: str) -> Timed:
    return timed("-m", "rlexp", *line.split(), status=status, **environment)


def worker(*arguments: object) -> dict[str, Any]:
    output = timed(Path(__file__).with_name("worker.py"), *arguments).output
    return json.loads(output.splitlines()[-1])


def spread(values: Iterable[float], form: str = ".1f") -> str:
    """The median, and the range."""
    values = sorted(values)
    if len(values) == 1:
        return f"{values[0]:{form}}"
    return f"{statistics.median(values):{form}} ({values[0]:{form}}–{values[-1]:{form}})"
