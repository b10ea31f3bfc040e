"""Fills in a job's summary: what ran, on which machine, and for how long."""

import os
import platform
import sys
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import psutil

from rlexp.core.archive import FORMAT
from rlexp.core.libraries import loaded_versions
from rlexp.experiment.folder import RunFolder
from rlexp.experiment.jobs import Job, TrainJob
from rlexp.experiment.progress import Clock
from rlexp.experiment.provenance import Provenance
from rlexp.experiment.summary import Status, Summary


class RunLog:
    """Keeps a training run's summary.json up to date."""

    def __init__(self, job: TrainJob, folder: RunFolder, clock: Clock) -> None:
        self.job, self.folder, self.clock = job, folder, clock
        self.provenance = Provenance(job, folder)
        self.summary = new_summary(job, steps=0, hash=job.hash, settings_digest=job.settings_digest)
        self.provenance.describe_project(self.summary)

    def begin(self) -> None:
        self.folder.write_config(self.job.config.dump())
        self.save("running")

    def checkpoint(self) -> None:
        """Call before saving a checkpoint, so that the summary names every input behind it."""
        self.provenance.check()
        self.save("running")

    def save(self, status: Status) -> None:
        self.provenance.copy_code()
        self.summary.inputs = self.provenance.inputs()
        self.folder.write_summary(stamp(self.summary, status, self.clock))


def new_summary(job: Job, **identity: Any) -> Summary:
    task, agent = job.config.env, job.config.agent
    return Summary(
        format=FORMAT,
        status="running",
        suites={},
        suite_details={},
        validation={},
        label=job.label,
        seed=job.config.seed,
        command=job.command,
        choices=job.choices,
        created=datetime.now(UTC),
        metrics=task.metrics,
        score_label=task.score_label,
        agent_note=task.baselines.get(agent.name, ""),
        test_settings=[f"env.{key}" for key in task.test_settings],
        reward_settings=[f"env.{key}" for key in task.reward_settings],
        **identity,
    )


def stamp(summary: Summary, status: Status, clock: Clock) -> Summary:
    """Set the fields that change as a job runs."""
    summary.status = status
    summary.wall_seconds = round(clock.wall_seconds, 3)
    summary.cpu_seconds = round(clock.cpu_seconds, 3)
    summary.hardware = _hardware()
    summary.versions = loaded_versions()
    return summary


def _hardware() -> dict[str, Any]:
    processor = platform.machine()
    with suppress(OSError, IndexError):  # only Linux names the model
        cpu_info = Path("/proc/cpuinfo").read_text(encoding="utf-8")
        processor = cpu_info.split("model name\t: ")[1].splitlines()[0]
    torch, numba = sys.modules.get("torch"), sys.modules.get("numba")
    return {
        "system": platform.system(),
        "processor": processor,
        "cores": os.cpu_count(),
        "memory_gb": round(psutil.virtual_memory().total / 1e9, 1),
        "gpu": torch.cuda.get_device_name() if torch and torch.cuda.is_initialized() else None,
        "torch_threads": torch and torch.get_num_threads(),
        "numba_threads": numba and numba.config.NUMBA_NUM_THREADS,
    }
