"""The parts of summary.json that say what ran, where and how."""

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


class RunLog:
    """A training run's summary.json, which grows as the run does."""

    def __init__(self, job: TrainJob, folder: RunFolder, clock: Clock) -> None:
        self.job, self.folder, self.clock = job, folder, clock
        earlier = folder.read_summary().get("inputs", {}) if folder.has_summary() else {}
        known = {side: own | earlier.get(side, {}) for side, own in job.inputs.items()}
        self.provenance = Provenance(folder, job.config, known, job.yaml_files)
        self.summary = new_summary(job, hash=job.hash, settings_digest=job.settings_digest)

    def begin(self) -> dict[str, Any]:
        self.folder.write_config(self.job.config.dump())
        self.save("running")
        return self.summary

    def checkpoint(self) -> None:
        """A checkpoint must hold the effect of no input that the summary does not yet name."""
        self.provenance.check()
        self.save("running")

    def save(self, status: str, **entries: Any) -> None:
        self.summary |= entries | self.provenance.record()
        self.folder.write_summary(stamp(self.summary, status, self.clock))


def new_summary(job: Job, **identity: Any) -> dict[str, Any]:
    task, agent = job.config.env, job.config.agent
    return {
        "format": FORMAT,
        "status": "running",
        "steps": 0,
        "cpu_seconds": 0.0,
        "wall_seconds": 0.0,
        "suites": {},
        "suite_details": {},
        "validation": {},
        **identity,
        "label": job.label,
        "seed": job.config.seed,
        "command": job.command,
        "choices": job.choices,
        "created": datetime.now(UTC).isoformat(),
        "metrics": {name: metric._asdict() for name, metric in task.metrics.items()},
        "score_label": task.score_label,
        "agent_note": task.baselines.get(agent.name, ""),
        "test_settings": [f"env.{key}" for key in task.test_settings],
        "reward_settings": [f"env.{key}" for key in task.reward_settings],
    }


def stamp(summary: dict[str, Any], status: str, clock: Clock) -> dict[str, Any]:
    summary.update(
        status=status,
        wall_seconds=round(clock.wall_seconds, 3),
        cpu_seconds=round(clock.cpu_seconds, 3),
        hardware=hardware(),
        versions=loaded_versions(),
    )
    return summary


def hardware() -> dict[str, Any]:
    processor = platform.machine()
    with suppress(OSError, IndexError):
        processor = Path("/proc/cpuinfo").read_text().split("model name\t: ")[1].splitlines()[0]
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
