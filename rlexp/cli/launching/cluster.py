"""Hands jobs to one of Hydra's launchers, such as submitit's for Slurm."""

import os
import pickle
import re
import signal
import subprocess
import sys
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.core.utils import setup_globals
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from rlexp.config.composer import Composer, job_settings
from rlexp.config.overrides import Override
from rlexp.config.sweeps import Request
from rlexp.core import recorder
from rlexp.core.errors import InputError
from rlexp.experiment.jobs import Job
from rlexp.experiment.launcher import JobResult, Listener, attempt
from rlexp.experiment.progress import Stop

_MAX_ARRAY_SIZE = 1000  # within Slurm's default limit
# submitit takes a late pre-emption for a timeout, and by default requeues after no timeout.
_MAX_TIMEOUTS = 20


@dataclass
class Worker:
    """Is pickled for the node. After pre-emption it is called again, and the run resumes."""

    jobs: list[bytes]  # pickled, so that `attempt` can record what each imports
    working_dir: Path
    variables: dict[str, str]

    def __call__(self, config: DictConfig) -> JobResult:
        os.chdir(self.working_dir)
        os.environ.update(self.variables)
        # submitit's handler requeues the job and exits, so it must wait for a checkpoint.
        number = getattr(signal, f"SIG{os.environ.get('SUBMITIT_PREEMPT_SIGNAL', 'USR2')}", None)
        stop, requeue = Stop(), number and signal.getsignal(number)
        if number and callable(requeue):
            signal.signal(number, lambda *_: setattr(stop, "requested", True))
        result = attempt(self.jobs[config.job], lambda progress: None, stop)
        if number and callable(requeue) and stop.requested and result.status != "finished":
            requeue(number, None)
        return result


class Cluster:
    def __init__(self, composer: Composer, request: Request) -> None:
        """Checks the launcher's settings, before any job is planned."""
        composition, self.files = composer.compose(request.overrides), composer.files
        hydra = job_settings(composition, request.overrides, 0)
        self.config = OmegaConf.create(composition.tree | {"hydra": hydra})
        self.config.hydra.sweep.dir = "."  # until the jobs' root is known
        setup_globals()
        HydraConfig.instance().set_config(deepcopy(self.config))
        try:
            OmegaConf.to_container(self.config.hydra.launcher, resolve=True)
        except OmegaConfBaseException as error:
            raise InputError(f"{error.full_key}: {str(error).splitlines()[0]}.") from error
        given = repr([composition.arguments, self.files.own_files()])
        if "max_num_timeout" in hydra.launcher and "max_num_timeout" not in given:
            self.config.hydra.launcher.max_num_timeout = _MAX_TIMEOUTS

    def launch(self, jobs: list[Job], listener: Listener) -> None:
        hydra, logs = self.config.hydra, Path(jobs[0].config.root).expanduser() / ".cluster"
        hydra.sweep.dir = str(logs.absolute())
        # The node needs no config: it gets its job whole.
        hydra.job.config_name, hydra.overrides.hydra = None, []
        on_node = [str(Override("hydra.sweep.dir", hydra.sweep.dir)), "hydra.output_subdir=null"]
        # Importing a task may have set variables, which on the node would pass for the user's.
        typed = recorder.current().resolver.variables
        os.environ.clear()
        os.environ.update(typed)
        # The node must find the user's own modules before it can unpack its job.
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
        size = _array_size()
        for array in (jobs[first : first + size] for first in range(0, len(jobs), size)):
            worker = Worker([*map(pickle.dumps, array)], Path.cwd(), dict(hydra.job.env_set))
            results = self._submit(worker, [[f"+job={k}", *on_node] for k in range(len(array))])
            for job, result in zip(array, results, strict=True):
                listener.ended(job, result.return_value)

    def _submit(self, worker: Worker, overrides: list[list[str]]) -> Any:
        launcher = Plugins.instance().instantiate_launcher(
            hydra_context=HydraContext(self.files.loader, Callbacks()),
            task_function=worker,
            config=self.config,
        )
        try:
            return launcher.launch(overrides, initial_job_idx=0)
        except RuntimeError as error:
            raise InputError(
                f"The cluster did not finish the sweep; the same command resumes it. {error}"
            ) from error


def _array_size() -> int:
    with suppress(OSError, subprocess.SubprocessError):  # there may be no Slurm
        settings = subprocess.check_output(["scontrol", "show", "config"], text=True, timeout=30)
        if limit := re.search(r"MaxArraySize\s*=\s*(\d+)", settings):
            return min(max(1, int(limit[1])), _MAX_ARRAY_SIZE)
    return _MAX_ARRAY_SIZE
