"""One run, from wherever it was left to its finished folder."""

import traceback
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from rlexp.core.archive import load_tree, save_tree
from rlexp.core.errors import InputError
from rlexp.experiment.curves import Curves
from rlexp.experiment.evaluation import Evaluator
from rlexp.experiment.folder import RunFolder
from rlexp.experiment.jobs import Notify, TrainJob
from rlexp.experiment.progress import Clock, Interrupted, Progress, Stop
from rlexp.experiment.scoring import score_missing_suites
from rlexp.experiment.summary import RunLog
from rlexp.experiment.training import Trainer, validation_means
from rlexp.experiment.watchdog import doing, note_progress


def run(job: TrainJob, notify: Notify, stop: Stop) -> None:
    if job.status() == "new":
        job.check_unchanged()  # before it leaves a folder behind
    folder = job.claim_folder()
    with _locked(job, folder):
        status = job.status()
        if status == "damaged":
            folder.read_summary()  # says what is wrong with it
        if status == "finished":
            return
        if status != "new":
            job.check_unchanged()
        for partial in folder.path.rglob(".*.partial"):
            partial.unlink()
        if status == "to score":
            log = RunLog(job, folder, Clock())
            summary = folder.read_summary()
            score_missing_suites(job, folder, summary, log)
            folder.write_summary(summary | {"inputs": log.provenance.inputs()})
        else:
            _train_and_score(job, folder, notify, stop)


@contextmanager
def _locked(job: TrainJob, folder: RunFolder) -> Iterator[None]:
    """A second launcher waits here, and then finds the work done."""
    if folder.is_busy():
        print(f"{job.title}: another process is training this run; waiting for it.", flush=True)
    with doing(None):
        held = folder.lock.acquire()
    with held:
        yield


def _train_and_score(job: TrainJob, folder: RunFolder, notify: Notify, stop: Stop) -> None:
    log = RunLog(job, folder, Clock())
    summary = log.begin()
    try:
        if job.config.agent.learns:
            curves = _train(job, folder, log, notify, stop)
        else:
            curves = _save_baseline(job, folder)
        best = load_tree(folder.checkpoint("best"))
        summary["validation"] = {"steps": best["steps"], **best["validation"]}
        score_missing_suites(job, folder, summary, log)
        curves.add_scores(summary["steps"], summary["suites"])
    except BaseException as error:
        _record_failure(folder, log, error)
        raise
    log.save("finished")
    folder.checkpoint("resume").unlink(missing_ok=True)


def _train(job: TrainJob, folder: RunFolder, log: RunLog, notify: Notify, stop: Stop) -> Curves:
    def note(progress: Progress) -> None:
        note_progress()
        log.provenance.check()
        if progress.just_validated:
            log.save("running", steps=progress.steps)
        notify(progress)

    trainer = Trainer(job.config, folder, log.clock, job.cores)
    with closing(trainer), stop.on_signals():
        try:
            trainer.train(note, stop, before_saving=log.checkpoint)
        finally:
            log.summary["steps"] = trainer.env.steps
    if trainer.env.steps < job.config.train.steps:
        raise Interrupted
    return trainer.curves


def _save_baseline(job: TrainJob, folder: RunFolder) -> Curves:
    weights = {"seed": job.config.seed}
    evaluator = Evaluator(job.config, job.config.env.validation_suite(), cores=job.cores)
    with closing(evaluator.env):
        saved = {"weights": weights, "steps": 0, "validation": validation_means(evaluator, weights)}
    save_tree(folder.checkpoint("best"), saved)
    save_tree(folder.checkpoint("last"), saved)
    return Curves(folder, job.config, [])


def _record_failure(folder: RunFolder, log: RunLog, error: BaseException) -> None:
    failed = isinstance(error, Exception | SystemExit)
    log.summary.update(suites={}, suite_details={})
    with suppress(OSError, InputError):  # a full disk must not hide the first error
        if failed:
            log.summary["error"] = f"{type(error).__name__}: {error}"
            with (folder.path / "log.txt").open("a", encoding="utf-8") as file:
                traceback.print_exception(error, file=file)
        log.save("failed" if failed else "interrupted")
