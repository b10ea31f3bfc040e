"""The default command: one run, a sweep or a search."""

from collections.abc import Sequence

import yaml

from rlexp.cli.arguments import CommandLine, describe_options
from rlexp.cli.evaluate import check_evals, plan_evals
from rlexp.cli.launching.running import list_jobs, run_here, run_sweep
from rlexp.cli.views.terminal import Display
from rlexp.config.composer import Composer
from rlexp.config.overrides import Override, parse
from rlexp.config.planning import (
    Launch,
    Request,
    list_requests,
    plan_all,
    refusal,
    run_config,
)
from rlexp.core.errors import InputError
from rlexp.core.outputs import OutputFolder
from rlexp.core.text import slug
from rlexp.experiment.config import RunConfig
from rlexp.experiment.folder import walk_runs
from rlexp.experiment.jobs import TrainJob
from rlexp.experiment.launcher import (
    default_workers,
    launch,
)
from rlexp.games.tournament import TOURNAMENT_FILES, hold_tournament
from rlexp.reports.files.folder import check_report_folder

USAGE = """\
rlexp: reinforcement-learning studies in minutes, with numbers you can defend.

Train, evaluate and print the results:
  python -m rlexp env=fsracing agent=sac +aug=mirror
  python -m rlexp env=cartpole agent=ppo train.steps=5e4 seed=1

Sweep with -m, then get tables and figures. The same command again resumes:
  python -m rlexp -m env=fsracing agent=sac,ppo seed=0,1,2
  python -m rlexp -m +experiment=racing_ablations dry_run=true

Other commands, each with its own --help:
  eval RUN [overrides]   score a saved agent again, on other tracks or opponents too
  report DIR             CSV, LaTeX, figures and one HTML page
  runs [DIR|RUN]         list runs, or describe one; runs merge A B pools two versions
  watch RUN              a window, or video=lap.gif
  play human strong      Pong between any two players
  duel q dqn             two agents learn Pong against each other
  tournament DIR strong  Pong's round robin, with ratings
  export RUN             format=onnx|sb3 out=FILE
  tracks                 fetch, show, generate or convert racing tracks

Curves: tensorboard --logdir runs
Your own YAML and modules: --config-dir DIR
To replace a file that rlexp did not write: overwrite=true, with any command
The config that a command would use: --cfg job
Every option of a task and an agent: python -m rlexp env=fsracing agent=sac --help
"""
_GROUPS = ("env", "agent", "reward", "env/car", "env/obs", "env/tracks", "+aug", "+experiment")


def run(arguments: CommandLine) -> int:
    composer, flags = arguments.composer, arguments.flags
    sweeps = [parse(text) for text in arguments.texts]
    cluster = [sweep[0] for sweep in sweeps if sweep[0].key.startswith(("hydra/", "hydra."))]
    sweeps = [sweep for sweep in sweeps if sweep[0] not in cluster]
    requests, settings = list_requests(composer, sweeps)
    if "help" in flags:
        _print_help(composer, requests[0] if arguments.texts else None)
        return 0
    first = composer.compose(requests[0].overrides)
    if "cfg" in flags:
        tree = run_config(first.tree).dump()
        print(yaml.safe_dump(tree, sort_keys=False, allow_unicode=True), end="")
        return 0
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

    jobs, invalid = plan_all(composer, requests, settings.stall_s)
    check_evals(composer, list({job.label: job for job in jobs}.values()), settings)
    if settings.dry_run:
        return list_jobs(jobs, invalid)
    if invalid:
        raise refusal(invalid, jobs)
    for job in jobs:
        if job.status() == "finished":
            job.adopt()
    if "multirun" not in flags:
        return run_here(jobs[0], settings.jobs)
    # One variant's report goes in a folder of its own.
    is_part = any(sweep[0].key == "variant" for sweep in sweeps)
    subfolder = f"only-{slug(str(jobs[0].config.variant))}" if is_part else ""
    for study in {job.study for job in jobs}:
        check_report_folder(study / subfolder / "report")
    if settings.tournament is not None:
        OutputFolder(jobs[0].study / "tournament").check_replaceable(TOURNAMENT_FILES)
    failures = run_sweep(jobs, settings.jobs, composer, cluster)
    if settings.evals and not failures:
        failures = run_sweep(plan_evals(composer, jobs, settings.evals), settings.jobs, composer)
    _report(jobs, subfolder)
    if settings.tournament is not None and not failures:
        players = [*(str(job.folder.path) for job in jobs), *settings.tournament]
        hold_tournament(composer, players, jobs[0].study / "tournament")
    return int(failures > 0)


def _search(
    composer: Composer, requests: list[Request], settings: Launch, cluster: list[Override]
) -> int:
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
    check_report_folder(checked[0].study / "report")
    with Display(settings.search.trials, itemised=True) as display:
        trials = Trials(composer, requests[0], settings.search, display)
        workers = settings.jobs or default_workers(checked)
        launch(trials.pending(), workers, trials, checked[0].heavy_modules())
    _report(checked[:1], is_search=True)
    print(trials.write_winner())
    return int(display.endings["failed"] > 0)


def _report(jobs: Sequence[TrainJob], subfolder: str = "", *, is_search: bool = False) -> None:
    """On all that each study holds, so that a follow-up sweep adds to its report."""
    from rlexp.cli.report import report_runs

    for study in dict.fromkeys(job.study for job in jobs):
        own = [] if is_search else [job.folder for job in jobs if job.study == study]
        report_runs([] if subfolder else list(walk_runs(study)), study / subfolder, own)
    for hint in dict.fromkeys(hint for job in jobs for hint in job.config.env.hints()):
        print(hint)


def _print_help(composer: Composer, request: Request | None) -> None:
    if request is None:
        print(USAGE)
        for group in _GROUPS:
            print(f"{group + '=':<13}{', '.join(composer.options(group.lstrip('+')))}")
        print("", *describe_options(RunConfig), *describe_options(Launch), sep="\n")
        return
    config = run_config(composer.compose(request.overrides).tree)
    tree = config.dump()
    for key, plugin in (("env", config.env), ("agent", config.agent)):
        print(f"{key}={plugin.name}", *describe_options(plugin, tree[key], f"{key}."), sep="\n")
    print("Reward weights", *(f"  reward.{k}={v:g}" for k, v in config.reward.items()), sep="\n")
    print("Features", "  " + ", ".join(f.name for f in config.env.interface().features), sep="\n")
    print("The run", *describe_options(RunConfig, tree), *describe_options(Launch), sep="\n")
