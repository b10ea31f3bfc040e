"""Lists jobs, runs one in this process, or runs many as a sweep."""

import sys
from collections.abc import Sequence

from rlexp.cli.launching.cluster import Cluster
from rlexp.cli.views.terminal import Display, print_results, print_table
from rlexp.config.planning import Invalid
from rlexp.core.text import listed
from rlexp.experiment import launcher
from rlexp.experiment.jobs import Job, TrainJob
from rlexp.experiment.progress import Interrupted, Stop

_ON_FINDING = {
    "finished": "This run is finished; here are its results.",
    "to score": "This run is trained; scoring the suites that its episodes.csv lacks.",
    "running": "This run is under way.",
    "damaged": "This run's folder cannot be read.",
}


def list_jobs(jobs: Sequence[Job], invalid: Sequence[Invalid]) -> int:
    rows = [[job.status(), job.title, str(job.folder.path)] for job in jobs]
    rows += [["invalid", each.request, str(each.error)] for each in invalid]
    print_table(["Status", "Job", "Folder"], rows, text_columns=3)
    print_news(jobs)
    print(f"\nDry run: {len(rows)} jobs, {len(invalid)} invalid. Nothing was run.")
    return 2 if invalid else 0


def print_news(jobs: Sequence[Job]) -> None:
    """Say what has changed, once for all the jobs that it concerns."""
    labels: dict[str, dict[str, None]] = {}
    for job in jobs:
        if news := job.news():
            labels.setdefault(news, {})[job.label] = None
    for news, own in labels.items():
        print(f"{listed(list(own), 3)}: {news}" if len(jobs) > 1 else news, flush=True)


def run_here(job: Job, workers: int | None) -> int:
    """Run one job in this process, and print its results."""
    status = job.status()
    print_news([job])
    if status != "new":
        print(_ON_FINDING.get(status, "Resuming from its last checkpoint."), flush=True)
    if status != "finished":
        launcher.share_spare_cores([job], workers)
        with Display(1) as display:
            display.started(job)
            ending = launcher.attempt(
                job, lambda progress: display.progressed(job, progress), Stop()
            )
        if ending.status == "interrupted":
            print(f"Run folder: {job.folder.path}")
            raise Interrupted
        if ending.status == "failed":
            print(f"Error: {ending.message}", file=sys.stderr)
            return 1
    print_job(job)
    return 0


def print_job(job: Job) -> None:
    summary = job.folder.read_summary()
    print_results(summary, job.suite_keys)
    for hint in job.config.env.hints():
        print(hint)
    if isinstance(job, TrainJob):
        if not job.folder.checkpoint("best").is_file():
            print(f"{job.folder.checkpoint('best')} is missing, so this agent cannot act again.")
        print(f"{summary.steps:,} steps in {summary.wall_seconds:.0f} s.")
    print(f"{'Run folder' if isinstance(job, TrainJob) else 'Written to'}: {job.folder.path}")


def run_sweep(jobs: Sequence[Job], workers: int | None, cluster: Cluster | None = None) -> int:
    """Run what is not finished, and return the number of jobs that did not end so."""
    pending = [job for job in jobs if job.status() != "finished"]
    print_news(pending)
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
            launcher.launch(launcher.free_ones_first(pending), workers, display, preload)
    if failures := len(pending) - display.endings["finished"]:
        print(f"{failures} of {len(jobs)} jobs did not finish.", file=sys.stderr)
    return failures
