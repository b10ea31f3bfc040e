"""The default command: one run, a sweep or a search."""

import sys
from collections.abc import Sequence
from pathlib import Path

import yaml

from rlexp.cli.config.composer import Composer
from rlexp.cli.config.overrides import Override, parse
from rlexp.cli.config.planning import (
    Invalid,
    Launch,
    Request,
    list_requests,
    plan_all,
    refusal,
    run_config,
)
from rlexp.cli.help import USAGE, describe_options
from rlexp.cli.views.terminal import Display, print_results, print_table
from rlexp.core.errors import InputError
from rlexp.core.text import slug
from rlexp.experiment.config import RunConfig
from rlexp.experiment.jobs import Job, TrainJob
from rlexp.experiment.launcher import (
    attempt,
    default_workers,
    free_ones_first,
    launch,
    usable_cores,
)
from rlexp.experiment.progress import Interrupted, Stop


def run(arguments: list[str], composer: Composer, flags: set[str]) -> int:
    sweeps = [parse(text) for text in arguments]
    cluster = [sweep[0] for sweep in sweeps if sweep[0].key.startswith(("hydra/", "hydra."))]
    sweeps = [sweep for sweep in sweeps if sweep[0] not in cluster]
    requests, settings = list_requests(composer, sweeps)
    if "help" in flags:
        _print_help(composer, requests[0] if arguments else None)
        return 0
    if "cfg" in flags:
        config = run_config(composer.compose(requests[0].overrides).tree)
        print(yaml.safe_dump(config.dump(), sort_keys=False, allow_unicode=True), end="")
        return 0
    first = composer.compose(requests[0].overrides)
    if first.names_launcher:
        cluster.insert(0, Override("experiment", first.choices["experiment"]))
    elif cluster and not any(override.key == "hydra/launcher" for override in cluster):
        raise InputError(
            f"{cluster[0]}: Hydra's own settings apply only with hydra/launcher=. "
            "Use root= and name= to place runs."
        )
    if "multirun" not in flags and (len(requests) > 1 or settings.search or cluster):
        what = "a search" if settings.search else f"a study of {len(requests)} jobs"
        raise InputError(f"This is {what}. Add -m to run it: python -m rlexp -m ...")
    if settings.search:
        return _search(composer, requests, settings, cluster)

    jobs, invalid = plan_all(composer, requests)
    if settings.evals:
        from rlexp.cli.evaluate import check_evals, plan_evals

        check_evals(composer, list({job.label: job for job in jobs}.values()), settings)
    if settings.dry_run:
        return list_jobs(jobs, invalid)
    if invalid:
        raise refusal(invalid, jobs)
    for job in jobs:
        if isinstance(job, TrainJob) and job.status() == "finished":
            job.adopt()
    if "multirun" not in flags:
        return run_here(jobs[0])
    failures = run_sweep(jobs, settings.jobs, composer, cluster)
    if settings.evals and not failures:
        failures = run_sweep(
            plan_evals(composer, jobs, settings.evals), settings.jobs, composer, []
        )
    # One variant's report must not replace the whole study's.
    is_part = any(sweep[0].key == "variant" for sweep in sweeps)
    _report(jobs, f"only-{slug(str(jobs[0].config.variant))}" if is_part else "")
    if settings.tournament is not None and not failures:
        from rlexp.cli.tournament import hold_tournament

        players = [*(str(job.folder.path) for job in jobs), *settings.tournament]
        hold_tournament(composer, players, jobs[0].folder.path.parents[1] / "tournament")
    return int(failures > 0)


def list_jobs(jobs: Sequence[Job], invalid: Sequence[Invalid]) -> int:
    rows = [[job.status(), job.title, str(job.folder.path)] for job in jobs]
    rows += [["invalid", each.request, str(each.error)] for each in invalid]
    print_table(["Status", "Job", "Folder"], rows, text_columns=3)
    print(f"\nDry run: {len(rows)} jobs, {len(invalid)} invalid. Nothing was run.")
    return 2 if invalid else 0


def run_here(job: Job) -> int:
    """Run one job in this process, and print its results."""
    status = job.status()
    if status != "new":
        print(_ON_FINDING.get(status, "Resuming from its last checkpoint."), flush=True)
    if status != "finished":
        job.cores = usable_cores()
        with Display(1) as display:
            display.started(job)
            ending = attempt(job, lambda progress: display.progressed(job, progress), Stop())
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
    print_results(summary | {"suites": {name: summary["suites"][name] for name in job.suite_keys}})
    for hint in job.config.env.hints():
        print(hint)
    if isinstance(job, TrainJob):
        print(f"{summary['steps']:,} steps in {summary['wall_seconds']:.0f} s.")
    print(f"{'Run folder' if isinstance(job, TrainJob) else 'Written to'}: {job.folder.path}")


_ON_FINDING = {
    "finished": "This run is finished; here are its results.",
    "to score": "This run is trained; scoring the suites that it lacks.",
    "running": "Another process is training this run; waiting for it.",
    "damaged": "This run's folder cannot be read.",
}


def run_sweep(
    jobs: Sequence[Job], workers: int | None, composer: Composer, cluster: list[Override]
) -> int:
    """Run what is not finished, and return the number of jobs that did not end so."""
    pending = [job for job in jobs if job.status() != "finished"]
    print(
        f"{len(jobs)} jobs: {len(jobs) - len(pending)} finished, {len(pending)} to run.", flush=True
    )
    if not pending:
        return 0
    with Display(len(pending), itemised=True) as display:
        if cluster:
            from rlexp.cli.launching.cluster import launch_with_hydra

            logs = Path(pending[0].config.root).expanduser() / ".cluster"
            launch_with_hydra(composer, cluster, pending, logs, display)
        else:
            preload = [module for job in pending for module in job.heavy_modules()]
            workers = min(workers or default_workers(pending), len(pending))
            launch(free_ones_first(pending), workers, display, preload)
    if failures := len(pending) - display.endings["finished"]:
        print(f"{failures} of {len(jobs)} jobs did not finish.", file=sys.stderr)
    return failures


def _search(
    composer: Composer, requests: list[Request], settings: Launch, cluster: list[Override]
) -> int:
    from rlexp.cli.launching.search import Trials, extreme_requests

    assert settings.search is not None
    if len(requests) > 1 or cluster:
        raise InputError(
            "A search runs on this machine, from one config and seed. Leave out the sweeps, "
            "or move them into search.space as choices."
        )
    checked, invalid = plan_all(composer, extreme_requests(requests[0], settings.search))
    if settings.dry_run:
        return list_jobs(checked, invalid)
    if invalid:
        raise invalid[0].error
    with Display(settings.search.trials, itemised=True) as display:
        trials = Trials(composer, requests[0], settings.search, display)
        workers = settings.jobs or default_workers(checked)
        launch(trials.pending(), workers, trials, checked[0].heavy_modules())
    _report(trials.jobs)
    print(trials.write_winner())
    return int(display.endings["failed"] > 0)


def _report(jobs: Sequence[Job], subfolder: str = "") -> None:
    from rlexp.cli.report import report_runs

    for study in dict.fromkeys(job.study for job in jobs if isinstance(job, TrainJob)):
        own = [job.folder for job in jobs if isinstance(job, TrainJob) and job.study == study]
        report_runs(list(dict.fromkeys(own)), study / subfolder)
    for hint in dict.fromkeys(hint for job in jobs for hint in job.config.env.hints()):
        print(hint)


def _print_help(composer: Composer, request: Request | None) -> None:
    if request is None:
        print(USAGE)
        for group in ("env", "agent", "reward", "env/car", "env/obs", "env/tracks"):
            print(f"{group + '=':<13}{', '.join(composer.options(group))}")
        for group in ("aug", "experiment"):
            print(f"{f'+{group}=':<13}{', '.join(composer.options(group))}")
        print("", *describe_options(RunConfig), *describe_options(Launch), sep="\n")
        return
    config = run_config(composer.compose(request.overrides).tree)
    tree = config.dump()
    for key, plugin in (("env", config.env), ("agent", config.agent)):
        print(
            f"{key}={plugin.name}", *describe_options(type(plugin), tree[key], f"{key}."), sep="\n"
        )
    print("Reward weights", *(f"  reward.{k}={v:g}" for k, v in config.reward.items()), sep="\n")
    print("Features", "  " + ", ".join(f.name for f in config.env.interface().features), sep="\n")
    print("The run", *describe_options(RunConfig, tree), *describe_options(Launch), sep="\n")
