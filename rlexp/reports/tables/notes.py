"""What a reader must know to read a table rightly."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial

from rlexp.reports.reading.groups import Group, created, split
from rlexp.reports.reading.labels import listed
from rlexp.reports.reading.records import Record
from rlexp.reports.reading.study import Block, Study, differ_in, rewards_differ

UNLIKE_RETURNS = "Returns are under different rewards, and cannot be compared."


def caveats(study: Study, blocks: Sequence[Block], groups: Iterable[Group]) -> list[str]:
    """The notes of any table that shows these groups in these blocks."""
    groups = list(groups)
    notes = [
        f"{listed([group.label for group in alike])}: this agent {note}."
        for note, alike in split(groups, lambda group: group.newest.summary.agent_note).items()
        if note
    ]
    for block in blocks:
        shown = [group for group in groups if group in block.records]
        for cases, alike in split(shown, partial(_trained_on, block)).items():
            whose = "" if alike == shown else f" of {listed([group.label for group in alike])}"
            if cases:
                notes.append(f"{block.suite}: training{whose} also used {listed(cases)}.")
        records = [block.records[group][0] for group in shown]
        if differ_in("env.", records):
            notes.append("Each row is scored with its own env settings.")
        if not all(is_comparable(metric, records) for metric in study.metrics):
            notes.append(UNLIKE_RETURNS)
    return [*dict.fromkeys(notes), *_unfinished(groups), *superseded(groups)]


def is_comparable(metric: str, records: Iterable[Record]) -> bool:
    return metric != "return" or not rewards_differ(records)


def superseded(groups: Iterable[Group]) -> list[str]:
    renewed = [f"{g.label} ({', '.join(g.older_hashes)})" for g in groups if g.older_hashes]
    note = "Shows the newest runs. Older ones of equal config but other code or data are left out"
    return [f"{note}: {listed(renewed)}."] if renewed else []


def command_for(records: Sequence[Record]) -> str:
    """The command that makes these records again: one sweep over their seeds, where one will do."""
    ordered = sorted(records, key=lambda record: record.summary.seed)
    if len(ordered) < 2 or ordered[0].is_eval:
        return "\n".join(record.summary.command for record in ordered)
    try:
        words = shlex.split(max(records, key=created).summary.command)
    except ValueError:
        return ""
    words = [word for word in words if not re.fullmatch(r"seed=\d+", word)]
    seeds = ",".join(str(record.summary.seed) for record in ordered)
    return shlex.join([*words[:3], "-m", *words[3:], f"seed={seeds}"])


def _unfinished(groups: Iterable[Group]) -> list[str]:
    by_status = defaultdict(list)
    for group in groups:
        for run in (run.summary for run in group.runs if not run.is_finished):
            by_status[run.status].append(f"{group.label} seed {run.seed}")
    return [f"Missing, {status}: {listed(names, 8)}." for status, names in by_status.items()]


def _trained_on(block: Block, group: Group) -> tuple[str, ...]:
    details = (record.summary.suite_details[block.suite] for record in block.records[group])
    return tuple(dict.fromkeys(case for each in details for case in each.trained_on))
