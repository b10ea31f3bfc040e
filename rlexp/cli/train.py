"""The default command: one run, a sweep or a search."""

import importlib
from collections.abc import Sequence
from pathlib import Path

from hydra.types import RunMode

from rlexp.cli.arguments import CommandLine
from rlexp.cli.evaluate import check_evals, plan_evals
from rlexp.cli.info import show_if_asked
from rlexp.cli.launching.cluster import Cluster
from rlexp.cli.launching.execution import (
    check_turns,
    list_jobs,
    print_if_still_rising,
    run_here,
    run_sweep,
)
from rlexp.cli.launching.sweep_views import SweepViews
from rlexp.config.composer import Composer
from rlexp.config.launch import Evals, Launch
from rlexp.config.overrides import parse
from rlexp.config.planning import follow_ups, plan_all, refusal
from rlexp.config.sweeps import Request, list_requests
from rlexp.core.errors import InputError
from rlexp.core.text import slug
from rlexp.experiment.folder import walk_runs
from rlexp.experiment.jobs import TrainJob
from rlexp.experiment.launcher import default_workers, launch
from rlexp.experiment.loggers.process import LoggerProcess


def run(arguments: CommandLine) -> int:
    composer, flags = arguments.composer, arguments.flags
    if show_if_asked(arguments):
        return 0
    sweeps = [parse(text, composer.files.options) for text in arguments.texts]
    requests, settings = list_requests(composer, sweeps)
    first = requests[0]
    hydra = composer.compose_files(first.overrides).hydra
    is_local = hydra.runtime.choices["hydra/launcher"] == "basic"
    cluster = None if is_local else Cluster(composer, first)
    is_sweep = flags.multirun or hydra.mode is RunMode.MULTIRUN
    if not is_sweep and (len(requests) > 1 or settings.search or cluster):
        what = "a search" if settings.search else f"a study of {len(requests)} jobs"
        raise InputError(f"This is {what}. Add -m to run it: python -m rlexp -m ...")
    views = SweepViews(settings.view, first, has_report=is_sweep)
    if settings.search:
        return _search(composer, requests, settings, cluster, views)

    jobs, invalid = plan_all(composer, requests, settings.stall_s)
    check_evals(composer, list({job.label: job for job in jobs}.values()), settings)
    if settings.dry_run:
        return list_jobs(jobs, invalid)
    if invalid:
        raise refusal(invalid, jobs)
    for job in jobs:
        if job.status() == "finished":
            job.adopt()
    if not is_sweep:
        with LoggerProcess(jobs):
            return run_here(jobs[0], settings.jobs)

    # The report on some of the variants goes in a folder of its own.
    chosen = {str(each.value) for sweep in sweeps for each in sweep if each.key == "variant"}
    subfolder = f"only-{slug('+'.join(sorted(chosen)))}" if chosen else ""
    for folder in _by_report(jobs):
        views.check(folder / subfolder)
    tree = composer.compose(first.overrides).tree
    afterwards = [
        importlib.import_module(command.module).after_sweep(composer, jobs, tree[key])
        for key, command in follow_ups(tree).items()
        if tree[key] is not None
    ]
    with LoggerProcess(jobs):
        failures = run_sweep(jobs, settings.jobs, cluster)
        if settings.evals and not failures:
            failures = run_sweep(plan_evals(composer, jobs, settings.evals), settings.jobs)
        if views.show_last_checkpoints and not failures:
            learners = [job for job in jobs if job.folder.read_summary().steps]
            last = Evals(overrides=("checkpoint=last",))
            failures = run_sweep(plan_evals(composer, learners, [last]), settings.jobs)
        _report(jobs, views, subfolder)
        print_if_still_rising(jobs)
        for follow_up in () if failures else afterwards:
            follow_up()
    return int(failures > 0)


def _search(
    composer: Composer, requests: list[Request], settings: Launch, cluster: Cluster | None,
    views: SweepViews,
) -> int:  # fmt: skip
    from rlexp.cli.launching.search import Trials, check_comparable, extreme_requests

    assert settings.search is not None
    if len(requests) > 1 or cluster:
        raise InputError(
            "A search runs on this machine, from one config and seed. Leave out the sweeps, "
            "or move them into search.space as choices."
        )
    checked, invalid = plan_all(composer, extreme_requests(requests[0], settings.search))
    for job in checked:
        check_comparable(settings.search, job.config.env)
    if settings.dry_run:
        return list_jobs(checked, invalid)
    if invalid:
        raise invalid[0].error
    check_turns(checked, settings.jobs, None)
    views.check(checked[0].study)
    trials = Trials(composer, requests[0], settings.search)
    with LoggerProcess(trials.ended_earlier() if checked[0].logger else ()) as logger:
        with trials:
            workers = settings.jobs or default_workers(checked)
            pending = map(logger.follow, trials.pending())
            launch(pending, workers, trials, checked[0].heavy_modules())
        _report(checked[:1], views, is_search=True)
        print(trials.write_winner())
    return int(trials.status_counts["failed"] > 0)


def _by_report(jobs: Sequence[TrainJob]) -> dict[Path, list[TrainJob]]:
    """Without a `name`, each task is a study. Several share a report, which compares them."""
    has_several = len({job.study.name for job in jobs if not job.config.name}) > 1
    found: dict[Path, list[TrainJob]] = {}
    for job in jobs:
        is_shared = has_several and not job.config.name
        found.setdefault(job.study.parent if is_shared else job.study, []).append(job)
    return found


def _report(
    jobs: Sequence[TrainJob], views: SweepViews, subfolder: str = "", *, is_search: bool = False
) -> None:
    """Reports on every run of each study, so that a follow-up sweep adds to the report."""
    from rlexp.cli.report import report_runs

    for folder, its_jobs in _by_report(jobs).items():
        own = [] if is_search else [job.folder for job in its_jobs]
        studies = [] if subfolder else dict.fromkeys(job.study for job in its_jobs)
        runs, directory = [run for each in studies for run in walk_runs(each)], folder / subfolder
        report_runs(runs, directory, own, choice=views.choice(directory))
    for hint in dict.fromkeys(hint for job in jobs for hint in job.config.env.hints()):
        print(hint)
