"""Executes a job: trains a run, resumes it or scores it."""

import traceback
from contextlib import closing, suppress

from rlexp.core.archive import load_tree, save_tree
from rlexp.core.errors import InputError
from rlexp.experiment.curves import Curves
from rlexp.experiment.evaluation import Evaluator
from rlexp.experiment.jobs import EvalJob, Job, Notify, TrainJob
from rlexp.experiment.progress import Interrupted, Progress, Stop
from rlexp.experiment.provenance import RunLog
from rlexp.experiment.scoring import evaluate_again, score_missing_suites
from rlexp.experiment.training import Trainer, validation_means
from rlexp.experiment.watchdog import report_activity, report_progress


def execute(job: Job, notify: Notify, stop: Stop) -> None:
    if isinstance(job, TrainJob):
        _finish_run(job, notify, stop)
    elif isinstance(job, EvalJob):
        evaluate_again(job)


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
            score_missing_suites(log, summary)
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
        score_missing_suites(log, log.summary)
        curves.add_scores(log.summary.steps, log.summary.suites)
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
            log.summary.steps = progress.steps
            log.save("running")
        notify(progress)

    trainer = Trainer(log.job.config, log.folder, log.clock, log.job.cores)
    with closing(trainer), stop.on_signals():
        try:
            trainer.train(on_progress, stop, before_saving=log.checkpoint)
        finally:
            log.summary.steps = trainer.env.steps
    if trainer.env.steps < log.job.config.train.steps:
        raise Interrupted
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
