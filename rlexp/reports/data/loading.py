"""Reads run folders, and sorts them into a study for each version of each task."""

from collections.abc import Collection, Sequence
from pathlib import Path

from rlexp.core.errors import InputError
from rlexp.experiment.folder import RunFolder
from rlexp.experiment.merges import Merges
from rlexp.reports.data.frames import find_gaps, read_episodes
from rlexp.reports.data.groups import form_groups, group_by, label_groups
from rlexp.reports.data.records import Record, read_record
from rlexp.reports.data.study import Study
from rlexp.reports.data.versions import CurrentInputs, find_versions
from rlexp.reports.view import View


def load_studies(
    runs: Sequence[RunFolder], up_to_date: Collection[Path] = ()
) -> tuple[list[Study], dict[Path, str]]:
    """A study for each version of each task, and what is wrong with each unreadable run or eval."""
    records, unread, damage = [], {}, {}
    folders = [*runs, *(folder for run in runs for folder in run.evals())]
    for folder in {folder.path.resolve(): folder for folder in folders}.values():
        try:
            record = read_record(folder)
            if record.summary.is_eval and not record.is_finished:
                raise InputError(f"{folder.path} is {record.status}.")
        except InputError as error:
            unread[folder.path] = f"Left out: {error}"
            continue
        records.append(record)
        try:
            record.gaps = find_gaps(read_episodes(record)) if record.is_finished else frozenset()
        except InputError as error:
            record.has_episodes = False
            damage[record] = f"{error} The run's means count, but tables of cases lack it."
    _link_evals_of_format_1(records)

    merges, now = Merges(record.folder for record in records), CurrentInputs(up_to_date)
    studies: list[Study] = []
    for task, own in sorted(group_by(records, lambda record: record.task).items()):
        first = len(studies)
        for place, version in enumerate(find_versions(own, "task", merges, now)):
            notes = [damage[record] for record in version.records if record in damage]
            agents = find_versions(version.records, "agent", merges, now)
            name = f"{task} (version {version.name})" if place else task
            groups = form_groups(agents, notes)
            studies.append(Study(name, version, not place, groups, agents[0], notes, View(), name))
        label_groups([study.groups for study in studies[first:]])
    return studies, unread


def _link_evals_of_format_1(records: list[Record]) -> None:
    """Give an eval of format 1 its run's inputs, which its overridden config cannot tell."""
    first: dict[str, Record] = {}
    for record in sorted(records, key=lambda record: record.summary.is_eval):
        if not record.summary.inputs:
            record.inputs = first.setdefault(record.summary.hash, record).inputs
