"""Writes test results: a run's own, and those of `eval`."""

import json
from contextlib import closing, nullcontext, suppress
from copy import deepcopy
from typing import IO, Any

from rlexp.core.agent import Tree
from rlexp.core.archive import load_tree, save_tree
from rlexp.core.errors import InputError
from rlexp.core.task import Columns, Metric, Suite
from rlexp.core.text import spreadsheet_safe
from rlexp.experiment.evaluation import Evaluator, Outcome
from rlexp.experiment.folder import RunFolder
from rlexp.experiment.identity import digest
from rlexp.experiment.jobs import EvalJob, Job, TrainJob
from rlexp.experiment.progress import Clock
from rlexp.experiment.saved import SavedAgent
from rlexp.experiment.summary import RunLog, new_summary, stamp

_SKETCHED_EPISODES = 10  # of each case
_OF_THE_RUN = ("hash", "settings_digest", "inputs", "rules", "working_folder")


def score_missing_suites(
    job: TrainJob, folder: RunFolder, summary: dict[str, Any], log: RunLog
) -> None:
    """Bring the run's episodes.csv, and `summary`, up to the suites that `job` asks for.

    No file changes until all the new results are at hand.
    """
    earlier = deepcopy(summary)
    scored = {name: details["key"] for name, details in summary["suite_details"].items()}
    has_rows = bool(scored) and (folder.path / "episodes.csv").is_file()
    earlier_rows = folder.read_rows("episodes.csv") if has_rows else []
    is_kept = has_rows and all(scored.get(name, key) == key for name, key in job.suite_keys.items())
    if not is_kept:
        summary.update(suites={}, suite_details={})
    rows: list[dict[str, Any]] = [r for r in earlier_rows if r.get("suite") in summary["suites"]]
    sketch_file = folder.path / "sketches.npz"
    sketches = load_tree(sketch_file) if is_kept and sketch_file.is_file() else {}

    task, weights = job.config.env, load_tree(folder.saved_agent())["weights"]
    for suite in job.config.chosen_suites():
        if suite.name not in summary["suites"]:
            evaluator = Evaluator(job.config, suite, cores=job.cores)
            sketched = suite.name in task.sketched_suites
            outcome = _score(job, evaluator, weights, summary, _SKETCHED_EPISODES * sketched)
            rows += outcome.rows()
            if sketched:
                sketches[suite.name] = task.sketches(suite, outcome.steps, evaluator.policy)
    log.provenance.check(is_last=True)
    if any(summary["suite_details"].get(name, {}).get("key") != k for name, k in scored.items()):
        _set_aside(folder, earlier, earlier_rows)
    folder.write_rows("episodes.csv", rows)
    if sketches:
        save_tree(sketch_file, sketches, compress=True)
    folder.write_config(job.config.dump())
    summary["command"] = job.command


def evaluate_again(job: EvalJob) -> None:
    clock, saved = Clock(), SavedAgent.open(job.run.path, job.checkpoint)
    trained = job.run.read_summary()
    summary = new_summary(
        job,
        **{key: trained[key] for key in _OF_THE_RUN if key in trained},
        run=str(job.run.path.absolute()),
        checkpoint=job.run.saved_agent(job.checkpoint).stem,
        overrides=_for_json(job.overrides),
        changes=job.changes,
        steps=saved.steps,
    )
    rows: list[dict[str, Any]] = []
    with job.outputs().drafts(remove=["steps.csv"]) as drafts:
        with (drafts / "steps.csv").open("wb") if job.record else nullcontext() as steps:
            for suite in job.config.chosen_suites():
                evaluator = Evaluator(job.config, suite, cores=job.cores)
                outcome = _score(
                    job, evaluator, saved.weights, summary, suite.episodes * job.record
                )
                rows += outcome.rows()
                if steps is not None:
                    _append_steps(steps, outcome.steps)
                if _replaces_training_cases(job, saved):
                    used = _cases_trained_on(job.run) & {*suite.cases}
                    summary["suite_details"][suite.name]["trained_on"] = sorted(used)
        folder = RunFolder(drafts)
        folder.write_config(job.config.dump())
        folder.write_rows("episodes.csv", rows)
        folder.write_summary(stamp(summary, "finished", clock))


def _for_json(value: Any) -> Any:
    """JSON has no infinity, so that stands as text."""
    return json.loads(json.dumps(value), parse_constant=lambda name: str(float(name)))


def _replaces_training_cases(job: EvalJob, saved: SavedAgent) -> bool:
    """As `env.opponent=` does, after which the suites no longer know what training used."""
    with suppress(InputError):  # a saved agent can be scored without its training files
        return job.config.env.data_digests() != saved.config.env.data_digests()
    return False


def _cases_trained_on(run: RunFolder) -> set[str]:
    suites = run.read_summary()["suite_details"].values()
    return {case for suite in suites for case in suite["trained_on"]}


def _score(
    job: Job, evaluator: Evaluator, weights: Tree, summary: dict[str, Any], recorded_episodes: int
) -> Outcome:
    suite: Suite = evaluator.suite
    with closing(evaluator.env):
        outcome = evaluator.score(weights, recorded_episodes=recorded_episodes)
    summary["suites"][suite.name] = outcome.means()
    if outcome.episodes["success"].any():  # a foreign task does not say beforehand if it has any
        summary["metrics"].setdefault("success", Metric("Success", "higher", True)._asdict())
    summary["suite_details"][suite.name] = {
        "key": job.suite_keys[suite.name],
        "cases": len(suite.cases),
        "episodes": suite.episodes,
        "trained_on": list(suite.trained_on),
    }
    return outcome


def _set_aside(folder: RunFolder, summary: dict[str, Any], rows: list[dict[str, Any]]) -> None:
    """Keep results from other test settings, as an eval of the run."""
    kept = RunFolder(folder.path / "evals" / f"earlier-{digest(summary['suite_details'], 6)}")
    if kept.has_summary():
        return
    kept.write_config(folder.read_config())
    if rows:
        kept.write_rows("episodes.csv", rows)
    kept.write_summary(summary | {"run": str(folder.path.absolute()), "overrides": {}})


def _append_steps(file: IO[bytes], steps: Columns) -> None:
    import pandas as pd

    table = pd.DataFrame(steps, copy=False)
    table["case"] = table["case"].astype("category").cat.rename_categories(spreadsheet_safe)
    table.to_csv(file, header=file.tell() == 0, index=False, lineterminator="\n")
