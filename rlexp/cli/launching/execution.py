"""Lists jobs, runs one in this process, or runs many as a sweep."""

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from rlexp.cli.launching.cluster import Cluster
from rlexp.cli.views.terminal import Display, print_results, print_table
from rlexp.config.planning import Invalid
from rlexp.core.errors import InputError
from rlexp.core.text import listed
from rlexp.experiment import launcher
from rlexp.experiment.continuation import command_to_go_on
from rlexp.experiment.jobs import Job, TrainJob
from rlexp.experiment.progress import Interrupted, Stop

_MAX_RISING_GROUPS = 5  # that get a command each
_STATUS_MESSAGES = {
    "finished": "This run is finished; here are its results.",
    "to score": "This run is trained; scoring the suites that its episodes.csv lacks.",
    "running": "This run is under way.",
    "damaged": "This run's folder cannot be read.",
}


def list_jobs(jobs: Sequence[Job], invalid: Sequence[Invalid]) -> int:
    rows = [[job.status(), job.title, str(job.folder.path)] for job in jobs]
    rows += [["invalid", each.request, str(each.error)] for each in invalid]
    print_table(["Status", "Job", "Folder"], rows, text_columns=3)
    print_changes(jobs)
    print(f"\nDry run: {len(rows)} jobs, {len(invalid)} invalid. Nothing was run.")
    return 2 if invalid else 0


def print_changes(jobs: Sequence[Job]) -> None:
    """Say what has changed, once for all the jobs that it concerns."""
    labels: dict[str, dict[str, None]] = {}
    for job in jobs:
        if notice := job.change_notice():
            labels.setdefault(notice, {})[job.label] = None
    for notice, own in labels.items():
        print(f"{listed(list(own), 3)}: {notice}" if len(jobs) > 1 else notice, flush=True)


def run_here(job: Job, workers: int | None) -> int:
    """Run one job in this process, and print its results."""
    status = job.status()
    print_changes([job])
    if status != "new":
        print(_STATUS_MESSAGES.get(status, "Resuming from its last checkpoint."), flush=True)
    if status != "finished":
        launcher.share_spare_cores([job], workers)
        with Display(1) as display:
            display.started(job)
            result = launcher.attempt(job, partial(display.progressed, job), Stop())
        if result.status == "interrupted":
            print(f"Run folder: {job.folder.path}")
            raise Interrupted
        if result.status == "failed":
            print(f"Error: {result.message}", file=sys.stderr)
            return 1
    print_job(job)
    return 0


def print_job(job: Job) -> None:
    summary = job.folder.read_summary()
    print_results(summary, job.suite_keys)
    task = job.config.env
    cautions = [line for name in job.suite_keys for line in task.cautions(summary.suites[name])]
    for line in [*cautions, *task.hints()]:
        print(line)
    if isinstance(job, TrainJob):
        if not job.folder.checkpoint("best").is_file():
            print(f"{job.folder.checkpoint('best')} is missing, so this agent cannot act again.")
        print(f"{summary.steps:,} steps in {summary.wall_seconds:.0f} s.")
        print_if_still_rising([job])
    print(f"{'Run folder' if isinstance(job, TrainJob) else 'Written to'}: {job.folder.path}")


def print_if_still_rising(jobs: Sequence[TrainJob]) -> None:
    """For each group in which half the seeds or more would gain from further training."""
    groups: dict[Path, list[TrainJob]] = {}
    for job in (job for job in jobs if job.status() == "finished"):
        groups.setdefault(job.folder.path.parent, []).append(job)
    rising = [
        seeds
        for seeds in groups.values()
        if 2 * sum(job.folder.read_summary().is_still_rising for job in seeds) >= len(seeds)
    ]
    for first, *others in rising[:_MAX_RISING_GROUPS]:
        budget = first.config.train.steps + first.folder.read_summary().earlier_budget
        command = command_to_go_on([job.folder for job in (first, *others)], budget)
        print(f"Validation of {first.label} was still rising. To train twice as long:\n  {command}")
    if more := rising[_MAX_RISING_GROUPS:]:
        print(f"It was also still rising for {listed([seeds[0].label for seeds in more])}.")


def check_turns(jobs: Sequence[Job], workers: int | None, cluster: Cluster | None) -> None:
    """Refuses to run jobs side by side on a task that can exist only once."""
    if any(job.config.env.exists_once for job in jobs) and (cluster or (workers or 1) > 1):
        raise InputError(
            "env.copies=1 lets one job run at a time. Leave out jobs= and hydra/launcher=."
        )


def run_sweep(jobs: Sequence[Job], workers: int | None, cluster: Cluster | None = None) -> int:
    """Run what is not finished, and return the number of jobs that did not finish."""
    check_turns(jobs, workers, cluster)
    pending = [job for job in jobs if job.status() != "finished"]
    print_changes(pending)
    finished = len(jobs) - len(pending)
    print(f"{len(jobs)} jobs: {finished} finished, {len(pending)} to run.", flush=True)
    if not pending:
        return 0
    with Display(len(pending), itemised=True) as display:
        if cluster:
            cluster.launch(pending, display)
        else:
            preload = [module for job in pending for module in job.heavy_modules()]
            launcher.share_spare_cores(pending, workers)
            workers = workers or launcher.default_workers(pending)
            launcher.launch(launcher.unlocked_first(pending), workers, display, preload)
    if failures := len(pending) - display.status_counts["finished"]:
        print(f"{failures} of {len(jobs)} jobs did not finish.", file=sys.stderr)
    return failures
