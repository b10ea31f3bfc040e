"""Shortens the default run of a slow task, so that it still takes minutes."""

import hashlib
import math
from contextlib import suppress
from typing import Any, NamedTuple

from rlexp.core.files import cache_dir

_STEPPING_S = 240.0  # that the task may take in training
_STEPS_PER_ENVIRONMENT, _MIN_ENVIRONMENTS = 2000, 4
# From this many seconds an episode: validations, episodes in each, and test episodes.
_SHORTER_EVALUATIONS = {8.0: (2, 2, 5), 1.0: (4, 5, 20)}
_SAME_PACE_FACTOR = 30.0  # far more than a busy machine explains


class Pace(NamedTuple):
    step_s: float  # with its share of the resets
    episode_s: float


def limits(task_version: str, measured: Pace) -> dict[str, Any]:
    """Defaults for the config, as `Task.probe` yields them."""
    pace = _as_first_measured(task_version, measured)
    steps = rounded_down(max(_STEPPING_S / pace.step_s, 100))
    found: dict[str, Any] = {
        "train": {"steps": steps},
        "agent": {"num_envs": max(_MIN_ENVIRONMENTS, steps // _STEPS_PER_ENVIRONMENT)},
    }
    for episode_s, (validations, each, tests) in _SHORTER_EVALUATIONS.items():
        if pace.episode_s >= episode_s:
            found["train"]["validations"] = validations
            return found | {"env": {"validation_episodes": each}, "episodes": tests}
    return found


def rounded_down(number: float) -> int:
    """To 1, 2 or 5 times a power of ten."""
    power = 10 ** int(math.log10(number))
    return power * max(digit for digit in (1, 2, 5) if digit * power <= number)


def _as_first_measured(task_version: str, measured: Pace) -> Pace:
    """Timings vary, and a command must give the same config each time, to find its own runs."""
    path = cache_dir() / "paces" / hashlib.sha256(task_version.encode()).hexdigest()[:16]
    with suppress(OSError, ValueError, TypeError):
        for line in path.read_text(encoding="utf-8").splitlines():
            earlier = Pace(*map(float, line.split()))
            ratios = (max(pair) / min(pair) for pair in zip(earlier, measured, strict=True))
            if max(ratios) < _SAME_PACE_FACTOR:
                return earlier
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8") as file:
            print(*measured, file=file)
    return measured
