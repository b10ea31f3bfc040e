"""Training longer: what a run takes over from `init_from`, and whether it would gain from more."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from rlexp.core.agent import Learner
from rlexp.core.archive import load_tree
from rlexp.core.errors import InputError
from rlexp.experiment.catalogue import Catalogue
from rlexp.experiment.config import RunConfig
from rlexp.experiment.folder import Row, RunFolder, find_start
from rlexp.experiment.identity import data_inputs, task_settings
from rlexp.experiment.saved_agent import SavedAgent
from rlexp.experiment.summary import Summary

_MIN_GAIN = 0.05  # over the second half of training, as a share of the range of all scores
_MIN_LAST_GAIN = 0.25  # of the last validation alone, over all before it
_MIN_STANDARD_ERRORS = 2.0


class Start(NamedTuple):
    """The run that `init_from` names for one seed."""

    saved: SavedAgent
    steps: int  # that it took, with those of any run before it
    budget: int  # likewise, but as they were asked for
    is_same_task: bool  # so the new run is its second half, and not a transfer

    @classmethod
    def of(cls, config: RunConfig) -> Start | None:
        if not config.init_from:
            return None
        saved = SavedAgent.open(find_start(config.init_from, config.seed).path)
        summary = saved.folder.read_summary()
        budget = min(summary.steps, summary.earlier_budget + saved.config.train.steps)
        is_same_task = task_settings(saved.config) == task_settings(config)
        is_same_task = is_same_task and not _has_task_changed(summary, config)
        return cls(saved, summary.steps, budget, is_same_task)

    def prepare(self, learner: Learner) -> None:
        learner.load_weights(self.saved.weights)
        state = load_tree(self.saved.folder.saved_agent()).get("optimiser", {})
        learner.go_on(state, self.steps if self.is_same_task else 0)

    def curves(self) -> list[Row]:
        """Its curves, if they measure the same thing as the new run's."""
        with suppress(InputError):
            rows = self.saved.folder.read_curves() if self.is_same_task else []
            return [row for row in rows if row["steps"] <= self.steps]
        return []


def _has_task_changed(summary: Summary, config: RunConfig) -> bool:
    """Whether its code or data is no longer what the run had. rlexp's own code does not count."""
    changes = Catalogue().changes(summary, data_inputs(config.env))
    own = summary.inputs.get("task", {})
    return any(key in own and not key.startswith("rlexp:") for key in changes)


def is_still_rising(rows: Sequence[Row]) -> bool:
    """Whether the validation score has a clear upward trend at the end, or has just leapt."""
    points = [(row["steps"], row["validation/score"]) for row in rows if "validation/score" in row]
    if len(points) < 3:
        return False
    steps, scores = np.array(points, float).T
    spread = np.ptp(scores)
    if scores[-1] - scores[:-1].max() > _MIN_LAST_GAIN * spread:
        return True
    late = steps >= 0.49 * steps[-1]
    if late.sum() < 3:
        return False
    x, y = steps[late] - steps[late].mean(), scores[late] - scores[late].mean()
    slope = x @ y / (x @ x)
    standard_error = np.sqrt(np.square(y - slope * x).sum() / (len(x) - 2) / (x @ x))
    is_clear = slope > _MIN_STANDARD_ERRORS * standard_error
    return bool(is_clear and slope * np.ptp(x) > _MIN_GAIN * spread)


def command_to_go_on(runs: Sequence[RunFolder], budget: int) -> str:
    """Trains the runs of one group for `budget` further steps."""
    summaries = [run.read_summary() for run in runs]
    replaced = ("seed=", "init_from=", "train.steps=")
    words = [word for word in shlex.split(summaries[0].command) if not word.startswith(replaced)]
    seeds = ",".join(str(seed) for seed in sorted(summary.seed for summary in summaries))
    added = [
        f"init_from={runs[0].path.parent.as_posix()}",
        f"train.steps={budget}",
        f"seed={seeds}",
    ]
    return shlex.join([*words[:3], *["-m"] * (len(runs) > 1), *words[3:], *added])
