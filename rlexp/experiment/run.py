"""One run, from wherever it was left to its finished folder."""

import traceback
from contextlib import closing, suppress
from typing import Any

from rlexp.core.archive import load_tree, save_tree
from rlexp.core.errors import InputError
from rlexp.experiment.curves import Curves
from rlexp.experiment.evaluation import Examiner
from rlexp.experiment.folder import RunFolder
from rlexp.experiment.jobs import Notify, TrainJob
from rlexp.experiment.progress import Clock, Interrupted, Progress, Stop
from rlexp.experiment.scoring import score_missing_suites
from rlexp.experiment.summary import new_summary, stamp
from rlexp.experiment.training import Trainer, validation_means


def run(job: TrainJob, notify: Notify, stop: Stop) -> None:
    folder = job.claim_folder()
    with folder.lock:  # a second launcher waits here, and then finds the work done
        status = job.status()
        if status == "damaged":
            folder.read_summary()  # says what is wrong with it
        if status == "finished":
            return
        for partial in folder.path.rglob(".*.partial"):
            partial.unlink()
        if status == "to score":
            summary = folder.read_summary()
            score_missing_suites(job, folder, summary)
            folder.write_summary(summary)
        else:
            _train_and_score(job, folder, notify, stop)


def _train_and_score(job: TrainJob, folder: RunFolder, notify: Notify, stop: Stop) -> None:
    clock, summary = Clock(), new_summary(job, hash=job.hash)
    folder.write_config(job.config.dump())
    folder.write_summary(stamp(summary, "running", clock))
    try:
        if job.config.agent.learns:
            curves = _train(job, folder, summary, clock, notify, stop)
        else:
            curves = _save_baseline(job, folder)
        best = load_tree(folder.checkpoint("best"))
        summary["validation"] = {"steps": best["steps"], **best["validation"]}
        score_missing_suites(job, folder, summary)
        curves.add_scores(summary["steps"], summary["suites"])
    except BaseException as error:
        _record_failure(folder, summary, clock, error)
        raise
    folder.write_summary(stamp(summary, "finished", clock))
    folder.checkpoint("resume").unlink(missing_ok=True)


def _train(
    job: TrainJob, folder: RunFolder, summary: dict[str, Any], clock: Clock, notify: Notify,
    stop: Stop,
) -> Curves:  # fmt: skip
    def note(progress: Progress) -> None:
        if progress.just_validated:
            folder.write_summary(stamp(summary, "running", clock) | {"steps": progress.steps})
        notify(progress)

    with closing(Trainer(job.config, folder, clock, job.cores)) as trainer, stop.on_signals():
        try:
            trainer.train(note, stop)
        finally:
            summary["steps"] = trainer.env.steps
    if summary["steps"] < job.config.train.steps:
        raise Interrupted
    return trainer.curves


def _save_baseline(job: TrainJob, folder: RunFolder) -> Curves:
    weights = {"seed": job.config.seed}
    examiner = Examiner(job.config, job.config.env.validation_suite(), cores=job.cores)
    with closing(examiner.env):
        saved = {"weights": weights, "steps": 0, "validation": validation_means(examiner, weights)}
    save_tree(folder.checkpoint("best"), saved)
    save_tree(folder.checkpoint("last"), saved)
    return Curves(folder, job.config, [])


def _record_failure(
    folder: RunFolder, summary: dict[str, Any], clock: Clock, error: BaseException
) -> None:
    failed = isinstance(error, Exception)
    summary.update(suites={}, suite_details={})
    with suppress(OSError, InputError):  # a full disk must not hide the first error
        if failed:
            summary["error"] = f"{type(error).__name__}: {error}"
            with (folder.path / "log.txt").open("a", encoding="utf-8") as log:
                traceback.print_exception(error, file=log)
        folder.write_summary(stamp(summary, "failed" if failed else "interrupted", clock))
