"""The parts of summary.json that say what ran, where and how."""

import os
import platform
import sys
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import psutil

from rlexp.core.archive import FORMAT
from rlexp.core.sources import code_digest
from rlexp.experiment.jobs import Job
from rlexp.experiment.progress import Clock

_LIBRARIES = ("rlexp", "torch", "stable-baselines3", "gymnasium", "numba", "numpy", "hydra-core")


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
        "rules": code_digest(*task.modules()),
        "versions": _versions(),
    }


def stamp(summary: dict[str, Any], status: str, clock: Clock) -> dict[str, Any]:
    summary.update(
        status=status,
        wall_seconds=round(clock.wall_seconds, 3),
        cpu_seconds=round(clock.cpu_seconds, 3),
        hardware=hardware(),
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


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for library in _LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[library] = version(library)
    return versions
