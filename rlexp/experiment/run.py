"""Executes a job: trains or resumes a run and writes its test results, or those of an `eval`."""

import json
import traceback
from contextlib import closing, suppress
from typing import Any

from rlexp.core.agent import Tree
from rlexp.core.archive import load_tree, save_tree
from rlexp.core.csv_writer import append_columns
from rlexp.core.errors import InputError
from rlexp.experiment.continuation import is_still_rising
from rlexp.experiment.curves import Curves
from rlexp.experiment.evaluation import Evaluator, Outcome
from rlexp.experiment.folder import RunFolder
from rlexp.experiment.identity import digest
from rlexp.experiment.jobs import EvalJob, Job, Notify, TrainJob
from rlexp.experiment.progress import Clock, Interrupted, Progress, Stop
from rlexp.experiment.provenance import RunLog, new_summary, stamp
from rlexp.experiment.saved_agent import SavedAgent
from rlexp.experiment.summary import SuiteDetails, Summary
from rlexp.experiment.training import Trainer, validation_means
from rlexp.experiment.watchdog import report_activity, report_progress

_SKETCHED_EPISODES = 10  # of each case
_INHERITED_BY_EVALS = {"hash", "settings_digest", "inputs", "rules", "working_folder"}
_INHERITED_BY_EVALS |= {"earlier_budget"}


def execute(job: Job, notify: Notify, stop: Stop) -> None:
    if isinstance(job, TrainJob):
        _finish_run(job, notify, stop)
    elif isinstance(job, EvalJob):
        _evaluate_again(job)


def _finish_run(job: TrainJob, notify: Notify, stop: Stop) -> None:
    if job.status() == "new":
        job.check_unchanged()  # before it leaves a folder behind
    folder = job.claim_folder()
    if folder.is_busy():
        print(f"{job.title}: another process is training this run; waiting for it.", flush=True)
    with report_activity(None):  # waiting for the lock is no stall
        lock = folder.lock.acquire()
    with lock:
        status = job.status()
        if status == "damaged":
            folder.read_summary()  # raises the error that says what is wrong
        if status == "finished":
            return
        if status != "new":
            job.check_unchanged()
        for partial in folder.path.rglob(".*.partial"):
            partial.unlink()
        log = RunLog(job)
        if status == "to score":
            summary = folder.read_summary()
            _score_missing_suites(log, summary)
            summary.inputs = log.inputs()
            folder.write_summary(summary)
        else:
            _train_and_score(log, notify, stop)


def _train_and_score(log: RunLog, notify: Notify, stop: Stop) -> None:
    log.begin()
    try:
        curves = _train(log, notify, stop) if log.job.config.agent.learns else _save_baseline(log)
        best = load_tree(log.folder.checkpoint("best"))
        log.summary.validation = {"steps": best["steps"], **best["validation"]}
        _score_missing_suites(log, log.summary)
        curves.add_scores(log.summary.steps, log.summary.scores)
    except BaseException as error:
        _record_failure(log, error)
        raise
    log.save("finished")
    log.folder.checkpoint("resume").unlink(missing_ok=True)


def _train(log: RunLog, notify: Notify, stop: Stop) -> Curves:
    def on_progress(progress: Progress) -> None:
        report_progress()
        log.recording.check()
        if progress.just_validated:
            log.summary.steps = trainer.steps
            log.save("running")
        notify(progress)

    trainer = Trainer(log.job.config, log.folder, log.clock, log.job.cores)
    log.summary.earlier_budget = trainer.start.budget if trainer.start else 0
    with closing(trainer), stop.on_signals():
        try:
            trainer.train(on_progress, stop, before_saving=log.checkpoint)
        finally:
            log.summary.steps = trainer.steps
    if trainer.env.steps < log.job.config.train.steps:
        raise Interrupted
    log.summary.is_still_rising = is_still_rising(trainer.curves.rows)
    return trainer.curves


def _save_baseline(log: RunLog) -> Curves:
    config, folder = log.job.config, log.folder
    weights = {"seed": config.seed}
    evaluator = Evaluator(config, config.env.validation_suite(), cores=log.job.cores)
    with closing(evaluator.env):
        saved = {"weights": weights, "steps": 0, "validation": validation_means(evaluator, weights)}
    save_tree(folder.checkpoint("best"), saved)
    save_tree(folder.checkpoint("last"), saved)
    return Curves(folder, config, [])


def _record_failure(log: RunLog, error: BaseException) -> None:
    failed = isinstance(error, Exception | SystemExit)
    log.summary.suites, log.summary.suite_details = {}, {}
    with suppress(OSError, InputError):  # a full disk must not hide the first error
        if failed:
            log.summary.error = f"{type(error).__name__}: {error}"
            with (log.folder.path / "log.txt").open("a", encoding="utf-8") as file:
                traceback.print_exception(error, file=file)
        log.save("failed" if failed else "interrupted")


def _score_missing_suites(log: RunLog, summary: Summary) -> None:
    """Bring the run's episodes.csv, and `summary`, up to the suites that its job asks for.

    No file changes until all the new results are ready.
    """
    job, folder = log.job, log.folder
    earlier, scored = summary.model_copy(deep=True), summary.suite_keys
    has_rows = bool(scored) and (folder.path / "episodes.csv").is_file()
    earlier_rows = folder.read_rows("episodes.csv") if has_rows else []
    is_kept = has_rows and all(scored.get(name, key) == key for name, key in job.suite_keys.items())
    if not is_kept:
        summary.suites, summary.suite_details = {}, {}
    rows: list[dict[str, Any]] = [r for r in earlier_rows if r.get("suite") in summary.suites]
    sketch_file = folder.path / "sketches.npz"
    sketches = load_tree(sketch_file) if is_kept and sketch_file.is_file() else {}

    task, weights = job.config.env, load_tree(folder.saved_agent())["weights"]
    for suite in job.config.chosen_suites():
        if suite.name not in summary.suites:
            evaluator = Evaluator(job.config, suite, cores=job.cores)
            sketched = suite.name in task.sketched_suites
            outcome = _score(job, evaluator, weights, summary, _SKETCHED_EPISODES * sketched)
            rows += outcome.rows()
            own = task.sketches(suite, outcome.steps, evaluator.policy) if sketched else []
            if own := own or task.failure_sketches(suite, outcome.episodes):
                sketches[suite.name] = own
    log.recording.check(is_last=True)
    if not scored.items() <= summary.suite_keys.items():
        _keep_as_eval(folder, earlier, earlier_rows)
    folder.write_rows("episodes.csv", rows)
    if sketches:
        save_tree(sketch_file, sketches, compress=True)
    folder.write_config(job.config.dump())
    summary.command = job.command


def _evaluate_again(job: EvalJob) -> None:
    clock, saved = Clock(), SavedAgent.open(job.run.path, job.checkpoint)
    trained = job.run.read_summary()
    summary = new_summary(
        job,
        **trained.model_dump(include=_INHERITED_BY_EVALS, exclude_unset=True),
        run=str(job.run.path.absolute()),
        checkpoint=job.run.saved_agent(job.checkpoint).stem,
        # JSON has no infinity, so that is stored as text.
        overrides=json.loads(json.dumps(job.overrides), parse_constant=lambda c: str(float(c))),
        changes=job.changes,
        steps=saved.steps,
    )
    rows: list[dict[str, Any]] = []
    sketches = {}
    with job.outputs().drafts(remove=["steps.csv", "sketches.npz"]) as drafts:
        for suite in job.config.chosen_suites():
            evaluator = Evaluator(job.config, suite, cores=job.cores)
            outcome = _score(job, evaluator, saved.weights, summary, suite.episodes * job.record)
            rows += outcome.rows()
            if own := job.config.env.failure_sketches(suite, outcome.episodes):
                sketches[suite.name] = own
            if job.record:
                with (drafts / "steps.csv").open("a", encoding="utf-8", newline="") as file:
                    append_columns(file, outcome.steps)
            if _replaces_training_cases(job, saved):
                used = {case for each in trained.suite_details.values() for case in each.trained_on}
                summary.suite_details[suite.name].trained_on = sorted(used & {*suite.cases})
        if sketches:
            save_tree(drafts / "sketches.npz", sketches, compress=True)
        folder = RunFolder(drafts)
        folder.write_config(job.config.dump())
        folder.write_rows("episodes.csv", rows)
        folder.write_summary(stamp(summary, "finished", clock))


def _replaces_training_cases(job: EvalJob, saved: SavedAgent) -> bool:
    """Whether an override, such as `env.opponent=`, hides which cases training used."""
    with suppress(InputError):  # a saved agent can be scored without its training files
        return job.config.env.data_digests() != saved.config.env.data_digests()
    return False


def _score(
    job: Job, evaluator: Evaluator, weights: Tree, summary: Summary, recorded_episodes: int
) -> Outcome:
    """Play the evaluator's suite, and add its results to `summary`."""
    suite = evaluator.suite
    with closing(evaluator.env):
        outcome = evaluator.score(weights, recorded_episodes=recorded_episodes)
    summary.suites[suite.name] = outcome.means()
    for name, metric in job.config.env.rare_metrics.items():
        if summary.suites[suite.name].get(name):
            summary.metrics.setdefault(name, metric)
    summary.suite_details[suite.name] = SuiteDetails(
        key=job.suite_keys[suite.name],
        cases=len(suite.cases),
        episodes=suite.episodes,
        trained_on=list(suite.trained_on),
    )
    if suite.is_itemised:
        summary.suite_details[suite.name].case_means = {c: outcome.means(c) for c in suite.cases}
    return outcome


def _keep_as_eval(folder: RunFolder, summary: Summary, rows: list[dict[str, Any]]) -> None:
    """Results from other test settings move to evals/earlier-*."""
    details = summary.model_dump()["suite_details"]
    kept = RunFolder(folder.path / "evals" / f"earlier-{digest(details, 6)}")
    if kept.has_summary():
        return
    kept.write_config(folder.read_config())
    if rows:
        kept.write_rows("episodes.csv", rows)
    summary.run, summary.overrides = str(folder.path.absolute()), {}
    kept.write_summary(summary)
