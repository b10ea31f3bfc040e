"""`runs`: list the runs in a folder, describe one, or merge two versions."""

from collections import Counter
from contextlib import suppress
from pathlib import Path

from rlexp.cli.views.terminal import format_mean, print_results
from rlexp.core.commands import Arguments
from rlexp.core.errors import InputError
from rlexp.core.inputs import describe_keys
from rlexp.core.settings import Settings
from rlexp.core.text import listed
from rlexp.experiment.folder import RunFolder, find_runs, walk_runs
from rlexp.experiment.merges import Merges, add_merges
from rlexp.experiment.summary import Summary
from rlexp.reports.data.records import Record, read_record
from rlexp.reports.data.versions import CurrentInputs

USAGE = """\
python -m rlexp runs [DIR]    list the runs in DIR, by default in runs/
python -m rlexp runs RUN      describe one run: its results, command, inputs and evals
python -m rlexp runs merge A B
    Declare two versions of your code or data to be the same, so that their seeds pool.
    A and B are folders of runs, one of each version.
"""


def run(arguments: Arguments) -> None:
    words, _ = arguments.words, arguments.options(Settings, USAGE)
    if words[:1] == ["merge"] and (len(words) > 1 or not Path("merge").is_dir()):
        if len(words) != 3:
            raise InputError("merge takes two folders of runs: python -m rlexp runs merge A B")
        _merge(words[1], words[2])
        return
    if len(words) > 1:
        raise InputError("runs takes one folder: python -m rlexp runs [DIR|RUN]")
    if not words and not any(walk_runs(Path("runs"))):
        print("There are no runs in runs/ yet. Train one with: python -m rlexp env=fsracing")
        return
    folders = find_runs(words[0] if words else "runs")
    if words and len(folders) == 1:
        _describe(folders[0])
    else:
        _list(folders)


def _list(folders: list[RunFolder]) -> None:
    lines, unread, statuses, now = [], [], Counter[str](), CurrentInputs()
    for folder in folders:
        try:
            summary = folder.read_summary()
        except InputError as error:
            unread.append(f"Left out: {error}")
            continue
        status = folder.status(summary) + " eval" * summary.is_eval
        status += ", outdated" * bool(_changes(now, folder, summary))
        statuses[status] += 1
        lines.append([status, *_progress(folder, summary), _headline(summary), str(folder.path)])
    # Plain columns: rich takes seconds over a thousand rows, and would fold the paths.
    header = ["Status", "Steps", "Time", "Result", "Folder"]
    widths = [max(map(len, column)) for column in zip(header, *lines, strict=True)]
    for line in [header, *lines] if lines else ():
        cells = zip(line, "<>><<", widths, strict=True)
        print("  ".join(f"{cell:{align}{width}}" for cell, align, width in cells).rstrip())
    counts = "; ".join(f"{count:,} {status}" for status, count in statuses.items())
    print("", f"{counts or 'No run can be read'}.", *unread, sep="\n")


def _describe(folder: RunFolder) -> None:
    summary = folder.read_summary()
    status, (steps, duration) = folder.status(summary), _progress(folder, summary)
    score, at_steps = summary.validation.get("score"), summary.validation.get("steps") or 0
    hardware = filter(None, map(summary.hardware.get, ("processor", "gpu", "system")))
    fields = {
        "Folder": folder.path,
        "Status": f"{status}, {steps} steps in {duration}",
        "Error": summary.error and f"{summary.error} (see log.txt)",
        "Eval of": summary.run,
        "Command": summary.command,
        "Choices": " ".join(f"{group}={option}" for group, option in summary.choices.items()),
        "Seed": str(summary.seed),
        "Hash": summary.hash,
        "Started": f"{summary.created.astimezone():%Y-%m-%d %H:%M}",
        "Validation": score is not None
        and f"{summary.score_label} {score:.4g}, at step {at_steps:,.0f}",
        "Hardware": ", ".join(map(str, hardware)),
        "Git commit": summary.git_commit,
        "Inputs": listed(describe_keys([k for own in summary.inputs.values() for k in own]), 20),
        "Changed": listed(describe_keys(_changes(CurrentInputs(), folder, summary)), 20),
        "Versions": ", ".join(f"{name} {version}" for name, version in summary.versions.items()),
    }
    print(*(f"{name:<12}{text}" for name, text in fields.items() if text), sep="\n")
    if summary.suites:
        print_results(summary, summary.suites)
    elif status in ("interrupted", "failed"):
        print("\nIts command goes on from its last checkpoint.")
    if evals := folder.evals():
        print("Evals")
        _list(evals)


def _changes(now: CurrentInputs, folder: RunFolder, summary: Summary) -> list[str]:
    return [key for side in ("task", "agent") for key in now.changes(folder, summary, side)]


def _progress(folder: RunFolder, summary: Summary) -> tuple[str, str]:
    steps, seconds = summary.steps, summary.wall_seconds
    if summary.status != "finished" and not steps:  # only its curves know how far it has come
        with suppress(InputError, ValueError, LookupError, TypeError):
            last = folder.read_rows("progress.csv")[-1]
            steps, seconds = int(last["steps"]), float(last["wall_seconds"])
    return f"{steps:,}", f"{seconds:,.0f} s"


def _headline(summary: Summary) -> str:
    """The first metric, on the first suite."""
    for suite, means in summary.suites.items():
        for key, metric in summary.table_metrics.items():
            if (value := means.get(key)) is not None:
                return f"{suite}: {metric.label} {format_mean(value, metric.percent)}"
    return ""


def _merge(first: str, second: str) -> None:
    """Declare two versions equal. Each argument names a run, or a folder of one version's runs."""
    sides = [[read_record(folder) for folder in find_runs(name)] for name in (first, second)]
    records = [record for side in sides for record in side]
    if len(tasks := sorted({record.task for record in records})) > 1:
        raise InputError(f"These runs are of different tasks: {listed(tasks)}. Merge one task's.")
    merges = Merges(record.folder for record in records)
    ours, theirs = _inputs(first, sides[0], merges), _inputs(second, sides[1], merges)
    if not (differences := merges.conflicts(ours, theirs)):
        print("These runs already count as one version. Seeds pool where the settings are equal.")
        return
    if "format:" in differences:
        raise InputError(
            "Runs of 0.1.0 cannot be merged with later ones, since their inputs were not "
            "recorded. Train those seeds again."
        )
    for record in records:
        add_merges(record.folder, [(key, ours[key], theirs[key]) for key in differences])
    print(f"Merged two versions that differ in: {listed(describe_keys(differences))}.")
    if any(key.startswith("behaviour:") for key in differences):
        print("They behaved differently on the same seeded rollout, and tables will say so.")
    print("To undo this, delete merged.json in the folders of these runs.")


def _inputs(name: str, records: list[Record], merges: Merges) -> dict[str, str]:
    inputs: dict[str, str] = {}
    for record in records:
        own = record.inputs["agent"] | record.inputs["task"]
        if merges.conflicts(own, inputs):
            raise InputError(
                f"{name} holds several versions. Name the folder of one, such as "
                f"{record.folder.path.parent}"
            )
        inputs |= own
    return inputs
