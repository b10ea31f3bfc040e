"""`eval`: score saved agents again."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from rlexp.cli.arguments import CommandLine, describe_options, split_options
from rlexp.cli.launching.execution import list_jobs, run_here, run_sweep
from rlexp.config.composer import Composer
from rlexp.config.defaults import defaults_under
from rlexp.config.interpolation import needs_resolving
from rlexp.config.launch import Evals, JobOptions, Launch
from rlexp.config.overrides import Override, apply, keys_among, merge, parse
from rlexp.config.planning import Invalid, command_line, label_of, refusal
from rlexp.config.sweeps import expand
from rlexp.core.errors import InputError, suggest
from rlexp.core.text import dotted, slug
from rlexp.experiment.catalogue import Catalogue
from rlexp.experiment.config import RunConfig, build_config
from rlexp.experiment.folder import RunFolder, find_run, find_runs, walk_runs
from rlexp.experiment.identity import digest
from rlexp.experiment.jobs import EvalJob, Job
from rlexp.experiment.saved_agent import stored_tree
from rlexp.reports.files.report_folder import check_report_folder
from rlexp.reports.files.view_choice import choose_view

USAGE = """\
python -m rlexp eval RUN [overrides]      score a saved agent again
python -m rlexp eval -m DIR [sweeps]      every run in DIR, at every level; then its report

  python -m rlexp eval RUN env.tracks.test=my_track.csv record=true
  python -m rlexp eval -m runs/fsracing suite=test env.missing_cones=0,0.1,0.2,0.3

env.* and reward.* apply on top of the run's config; a group such as env/car= replaces that part.
"""
_TEST_KEYS = ("suite", "episodes", "epsilon", "test_seed")
_CHANGEABLE = ("env", "reward", *_TEST_KEYS)


class Options(JobOptions):
    record: bool = False
    """Write every step to steps.csv."""
    out: str | None = None
    """The folder to write the results to; by default one under the run's evals/."""
    checkpoint: Literal["best", "last"] = "best"
    """The checkpoint to score: the best on validation, or the last."""


def run(arguments: CommandLine) -> int:
    composer, words = arguments.composer, arguments.words
    tests = [line for line in describe_options(RunConfig) if line.strip().startswith(_TEST_KEYS)]
    arguments.help_if_asked("\n".join([USAGE, *tests]), Options)
    if len(words) != 1:
        raise InputError("eval takes one run's folder: python -m rlexp eval RUN [overrides]")
    combinations = expand([parse(text, composer.files.options) for text in arguments.assignments])
    options, catalogue = split_options(combinations[0], Options)[0], Catalogue()
    if not arguments.flags.multirun:
        if len(combinations) > 1:
            raise InputError("These values make a sweep. Add -m: python -m rlexp eval -m ...")
        job = _plan(composer, catalogue, find_run(words[0]), combinations[0], sweeping=False)
        return list_jobs([job], []) if options.dry_run else run_here(job, options.jobs)

    jobs: list[EvalJob] = []
    invalid, runs = [], finished_runs(words[0])
    for folder in runs:
        for overrides in combinations:
            try:
                jobs.append(_plan(composer, catalogue, folder, overrides, sweeping=True))
            except InputError as error:
                invalid.append(Invalid(str(folder.path), error))
    if options.dry_run:
        return list_jobs(jobs, invalid)
    if invalid:
        raise refusal(invalid, jobs)
    directory = Path(options.out or words[0]).expanduser()
    check_report_folder(directory / "report")
    choice = choose_view(directory / "report")
    failures = run_sweep(jobs, options.jobs)

    from rlexp.cli.report import report_runs

    folders = [*find_runs(words[0]), *walk_runs(directory)]
    report_runs(folders, directory, [job.folder for job in jobs], with_evals=True, choice=choice)
    return int(failures > 0)


def plan_evals(composer: Composer, runs: Sequence[Job], wanted: Sequence[Evals]) -> list[Job]:
    """The evals that an experiment file asks for."""
    pairs, catalogue = _wanted(runs, wanted), Catalogue()
    return [_plan(composer, catalogue, run.folder, typed, sweeping=True) for run, typed in pairs]


def check_evals(composer: Composer, runs: Sequence[Job], launch: Launch) -> None:
    """Raise InputError now for what would stop `plan_evals` after training."""
    for evals in launch.evals:
        for name in set(evals.variants or ()) - launch.variants.keys():
            raise InputError(f"evals names the variant {name}. {suggest(name, launch.variants)}")
    for run, overrides in _wanted(runs, launch.evals):
        _, changes = split_options(overrides, Options)
        overridden(composer, run.config.dump(), changes).chosen_suites()


def _wanted(runs: Sequence[Job], wanted: Sequence[Evals]) -> list[tuple[Job, list[Override]]]:
    return [
        (run, overrides)
        for evals in wanted
        for overrides in expand([parse(text) for text in evals.overrides])
        for run in runs
        if evals.variants is None or run.config.variant in evals.variants
    ]


def overridden(composer: Composer, tree: dict[str, Any], overrides: list[Override]) -> RunConfig:
    """A run's config with other test conditions."""
    files, trained = composer.files, tree["env"]
    for override in sorted(overrides, key=lambda o: not files.is_group(o)):
        if override.key.startswith(("hydra", "experiment", "logger")):
            raise InputError(f"{override}: eval takes no {override.key}. Leave it out.")
        is_group = files.is_group(override)
        change = _preset(composer, override) if is_group else {override.key.split(".")[0]: None}
        fixed = change.keys() & RunConfig.model_fields.keys() - set(_CHANGEABLE)
        if override.key in ("env", "aug") or fixed:
            raise InputError(
                f"{override}: that is part of how the agent was trained. Here you can change "
                f"env.*, reward.*, {', '.join(_TEST_KEYS)}."
            )
        # These groups replace their part, as in training. A term of the user's keeps its weight.
        if is_group and override.key == "reward":
            tree = merge(tree, {"reward": defaults_under(tree, files)["reward"]})
        elif is_group and override.key.startswith("env/"):
            tree = apply(tree, Override(override.key.replace("/", "."), None))
        tree = merge(tree, change) if is_group else apply(tree, files.checked_value(override))
    config = build_config(composer.resolve(tree) if needs_resolving(overrides) else tree)
    config = config.model_copy(update={"env": config.env.as_trained(trained)})
    of_training = [f"env.{key}" for key in config.env.training_settings]
    for key in (key for override in overrides for key in keys_among(override, of_training)):
        raise InputError(
            f"{key} shapes only training, so it would change no score. Leave it out; "
            "python -m rlexp --help lists the other keys."
        )
    config.check_reward_weights()
    if any(override.key.startswith(("reward.", "env.info")) for override in overrides):
        composer.probes.findings(config.env)  # which refuses a key that the task never gives
    return config


def _plan(
    composer: Composer, catalogue: Catalogue, folder: RunFolder, overrides: list[Override], *,
    sweeping: bool,
) -> EvalJob:  # fmt: skip
    options, changes = split_options(overrides, Options)
    config = overridden(composer, stored_tree(folder), changes)
    # A typed key counts even if the run has that value already: it is a point on a probe's curve.
    values = dotted(config.dump())
    typed: dict[str, Any] = {o.key: values.get(o.key, o.value) for o in changes if o.key != "suite"}
    if options.checkpoint != "best":
        typed["checkpoint"] = options.checkpoint
    label = " ".join(label_of(Override(*item)) for item in typed.items()) or "again"
    out = Path(options.out).expanduser() if options.out else None
    if out and sweeping:
        out = out / slug(folder.path.absolute().parent.name, 120) / folder.path.absolute().name
        out /= f"{slug(label)}-{digest([typed, config.suite, str(folder.path)], 6)}"
    command = command_line(composer, ["eval", str(folder.path)], overrides)
    choices = folder.read_summary().choices
    presets = [_preset(composer, o) for o in changes if composer.files.is_group(o)]
    return EvalJob(
        config, label, command, choices, catalogue, folder, options.checkpoint, typed,
        options.record, out, presets, stall_s=options.stall_s,
    )  # fmt: skip


def _preset(composer: Composer, choice: Override) -> dict[str, Any]:
    if not isinstance(option := composer.files.checked_choice(choice).value, str):
        raise InputError(f"{choice}: choose one. To sweep, add -m and drop the brackets.")
    return composer.files.preset(choice.key, option)


def finished_runs(location: str) -> list[RunFolder]:
    finished = []
    for folder in find_runs(location):
        try:
            summary = folder.read_summary()
        except InputError as error:
            print(f"Left out: {error}")
            continue
        if summary.status != "finished":
            print(f"Left out: {folder.path} is {folder.status(summary)}.")
        elif not summary.is_eval:
            finished.append(folder)
    if not finished:
        raise InputError(f"{location} holds no finished run. Train one first.")
    return finished
