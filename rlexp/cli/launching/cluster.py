"""Hands jobs to one of Hydra's launchers, such as submitit's for Slurm."""

import os
import pickle
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra.core.plugins import Plugins
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig

from rlexp.config.composer import Composer
from rlexp.config.overrides import Override
from rlexp.core import recorder
from rlexp.core.errors import InputError, import_extra
from rlexp.experiment.jobs import Job
from rlexp.experiment.launcher import Ending, Listener, attempt
from rlexp.experiment.progress import Stop


@dataclass
class _Worker:
    """Travels to the node. After pre-emption it is called again, and the run resumes."""

    jobs: list[bytes]  # pickled, so that `attempt` can record what each imports
    working_dir: Path

    def __call__(self, config: DictConfig) -> Ending:
        os.chdir(self.working_dir)
        return attempt(self.jobs[config.job], lambda progress: None, Stop())


def launch_with_hydra(
    composer: Composer,
    settings: Sequence[Override],
    jobs: list[Job],
    logs: Path,
    listener: Listener,
) -> None:
    if any("submitit" in str(override.value) for override in settings):
        import_extra("hydra_plugins.hydra_submitit_launcher", "slurm")
    own = [Override("hydra.sweep.dir", str(logs.absolute())), Override("hydra.job.name", "rlexp")]
    config = composer.load("config", [str(o) for o in (*own, *settings)], RunMode.MULTIRUN)
    launcher = Plugins.instance().instantiate_launcher(
        hydra_context=HydraContext(composer.loader, Callbacks()),
        task_function=_Worker([*map(pickle.dumps, jobs)], Path.cwd()),
        config=config,
    )
    # Importing a task may have set variables, which on the node would pass for the user's.
    typed = recorder.current().surroundings.variables
    os.environ.clear()
    os.environ.update(typed)
    # The node must find the user's own modules before it can unpack its job.
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
    try:
        results = launcher.launch([[f"+job={k}"] for k in range(len(jobs))], initial_job_idx=0)
    except RuntimeError as error:
        raise InputError(
            f"The cluster did not finish the sweep; the same command resumes it. {error}"
        ) from error
    for job, result in zip(jobs, results, strict=True):
        listener.ended(job, result.return_value)
