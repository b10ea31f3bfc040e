"""Probes each task of a command once, in a process that the task may crash or hang."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce

from rlexp.config.overrides import merge
from rlexp.core.agent import Tree
from rlexp.core.errors import InputError
from rlexp.core.task import Task
from rlexp.experiment.watchdog import collect_in_subprocess, muted

_STEP_TIMEOUT_S = 10.0
_LIMITED = ("train", "agent")
_UNFINISHED = (
    f"The task crashed or stood still for {_STEP_TIMEOUT_S:g} s as rlexp tried it, so it runs "
    "unchecked. If it can exist only once, as a robot or a simulator, give env.copies=1."
)


class Probes:
    def __init__(self) -> None:
        self._known: dict[str, list[Tree | InputError | None]] = {}

    def findings(self, task: Task) -> Tree:
        """Raises InputError for a fault. A task that raises, dies or hangs is left to its job."""
        if (probe := task.probe()) is None:
            return {}
        given = sorted(task.model_fields_set - {"name"})  # a probe finds only what was left open
        key = repr([task.model_dump(exclude={"name"}), given, task.reward_terms])
        if key not in self._known:
            self._known[key] = collect_in_subprocess(_with_errors(probe), _STEP_TIMEOUT_S)
            if None not in self._known[key]:
                print(_UNFINISHED, file=sys.stderr)
        found = self._known[key]
        for fault in (each for each in found if isinstance(each, InputError)):
            raise fault
        return reduce(merge, (each for each in found if isinstance(each, dict)), {})


def with_findings(defaults: Tree, found: Tree) -> Tree:
    """Findings for `train` and `agent` only ever lower a default."""
    limits = {
        part: {key: min(limit, defaults[part][key]) for key, limit in found[part].items()}
        for part in found.keys() & _LIMITED
    }
    return merge(defaults, found | limits)


def _with_errors(probe: Iterator[Tree]) -> Iterator[Tree | InputError | None]:
    """Ends with None, which a process that died or was timed out never sends."""
    with muted(), suppress(Exception, SystemExit):
        try:
            yield from probe
        except InputError as error:
            yield InputError(str(error))  # without a cause that may not pickle
    yield None
