"""Digests of a short seeded rollout, which notice a change in a task whatever its cause."""

import hashlib
import json
import os
import pickle
import random
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import Any

import numpy as np

from rlexp.core import recorder
from rlexp.core.task import Task
from rlexp.core.undo import files_restored
from rlexp.experiment.watchdog import collect_in_subprocess, muted

_DIGEST_STEPS = (2, 16, 64, 512)  # the steps after which the digest is taken
MIN_ROLLOUT_STEPS = 16  # a slow task stops here, and a quick one goes on to the last digest
_DISAGREE = "disagree"
_TIMEOUT_S = 10.0  # before a rollout is given up
_FRESH_PROCESSES, _FRESH_PROCESS_S = 6, 120.0


def behaviour(task: Task, budget_s: float) -> dict[int, str]:
    """The digest at several numbers of steps, or none if two rollouts disagree.

    A task that raises, dies or hangs gives fewer digests. Its job then names the fault.
    """
    if task.rollout() is None:
        return {}
    found = dict(filter(None, collect_in_subprocess(_roll_out_twice(task, budget_s), _TIMEOUT_S)))
    return {} if _DISAGREE in found.values() else found  # then no digest can be trusted


def varies_by_process(task: Task, digests: Mapping[int, str], budget_s: float) -> bool:
    """Whether a fresh Python gives other digests, as it does if the task iterates over a set."""
    variables = {
        **recorder.current().resolver.variables,
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    for hash_seed in range(1, _FRESH_PROCESSES + 1):
        try:
            output = subprocess.run(
                [sys.executable, "-P", "-m", __name__], input=pickle.dumps((task, budget_s)),
                env=variables | {"PYTHONHASHSEED": str(hash_seed)}, capture_output=True,
                timeout=_FRESH_PROCESS_S,
            ).stdout  # fmt: skip
            theirs = json.loads(output.splitlines()[-1])
        except subprocess.SubprocessError, IndexError, ValueError:
            return False
        if not theirs or any(digests.get(steps, value) != value for steps, value in theirs):
            return bool(theirs)
    return False


def _roll_out_twice(task: Task, budget_s: float) -> Iterator[tuple[int, str] | None]:
    """Yields the digests on which two rollouts agree, and None in between to show progress."""
    first: dict[int, str] = {}
    with muted(), files_restored():
        with suppress(Exception, SystemExit), closing(_digests(task, budget_s)) as digests:
            for mark in digests:
                first.update([mark] if mark else [])
                yield None
        with suppress(Exception, SystemExit), closing(_digests(task, np.inf)) as digests:
            for mark in digests if first else ():
                if mark and first[mark[0]] != mark[1]:
                    yield mark[0], _DISAGREE
                    break
                yield mark
                if mark and mark[0] == max(first):
                    break


def _digests(task: Task, budget_s: float) -> Any:
    outcomes: Any = task.rollout()
    with _seeded_globals(), closing(outcomes):
        yield next(outcomes)
        digest, began = hashlib.sha256(), time.perf_counter()
        for steps, outcome in enumerate(outcomes, 1):
            _update_digest(digest, outcome)
            if steps in _DIGEST_STEPS:
                yield steps, digest.hexdigest()[:16]
            is_late = time.perf_counter() - began > budget_s
            if steps == _DIGEST_STEPS[-1] or (steps >= MIN_ROLLOUT_STEPS and is_late):
                return


def _update_digest(digest: Any, value: Any) -> None:
    if isinstance(value, Mapping):
        value = [value[key] for key in sorted(value, key=str)]
    if isinstance(value, list | tuple):
        for item in value:
            _update_digest(digest, item)
    elif isinstance(value, str | None):
        digest.update(ascii(value).encode())
    else:  # in single precision, so that another processor's last bit is unlikely to count
        digest.update(np.asarray(value, "<f4").tobytes())


@contextmanager
def _seeded_globals() -> Iterator[None]:
    """For tasks that draw from the global generators."""
    torch = sys.modules.get("torch")
    states = random.getstate(), np.random.get_state(), torch and torch.get_rng_state()
    random.seed(0)
    np.random.seed(0)
    if torch:
        torch.default_generator.manual_seed(0)
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
        if torch:
            torch.set_rng_state(states[2])


if __name__ == "__main__":
    recorder.start()
    print(f"\n{json.dumps(list(behaviour(*pickle.load(sys.stdin.buffer)).items()))}")
