"""The notes under a table, and the cells and commands that identify its rows."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from rlexp.core.inputs import describe_keys
from rlexp.core.text import listed
from rlexp.reports.data.blocks import Block
from rlexp.reports.data.groups import Group, group_by
from rlexp.reports.data.labels import format_steps
from rlexp.reports.data.records import Record, created
from rlexp.reports.data.series import MIN_SEEDS_FOR_BAND
from rlexp.reports.data.study import Study
from rlexp.reports.statistics import Statistic
from rlexp.reports.tables.table import Section
from rlexp.reports.view import View

LEARNING_CURVES = Section(60, "Learning curves")
UNLIKE_RETURNS = "Returns are under different rewards, and cannot be compared."
DOTTED = "Dotted: only some seeds have a value there."
GROUP_HEADINGS = ["Group", "Training steps"]
_CHECKPOINTS = {"best": "the best checkpoint on validation", "last": "the last checkpoint"}


def names_of(group: Group) -> list[str]:
    """Its cells under `GROUP_HEADINGS`."""
    is_uncounted = group.settings.get("init_from") and not group.newest.summary.earlier_budget
    start = " after init_from" if is_uncounted else ""  # as in runs stored before they were counted
    return [group.label, format_steps(group.train_steps) + start]


def budgets(groups: Iterable[Group]) -> str:
    """For a table or a figure that has no column for them."""
    by_steps = group_by(groups, lambda group: names_of(group)[1])
    if len(by_steps) == 1:
        return f"Training steps: {next(iter(by_steps))}."
    each = (f"{steps} for {listed([g.label for g in own])}" for steps, own in by_steps.items())
    return f"Training steps: {'; '.join(each)}."


def scored(blocks: Iterable[Block]) -> str:
    kinds = {r.summary.checkpoint for b in blocks for own in b.records.values() for r in own}
    if len(kinds) > 1:
        return f"Scored: {_CHECKPOINTS['best']}, or the last where a heading says so."
    return f"Scored: {_CHECKPOINTS.get(next(iter(kinds), 'best'))}."


def agent_notes(groups: Mapping[str, Group]) -> list[str]:
    """What a scripted baseline knows that the others do not. `groups` are by label."""
    alike = group_by(groups, lambda label: groups[label].newest.summary.agent_note)
    return [f"{listed(labels)}: this agent {note}." for note, labels in alike.items() if note]


def caveats(study: Study, blocks: Sequence[Block], groups: Iterable[Group]) -> list[str]:
    """The notes of any table that shows these groups in these blocks."""
    groups = list(groups)
    notes = [scored(blocks), *agent_notes({group.label: group for group in groups})]
    for block in blocks:
        shown = [group for group in groups if group in block.records]
        for cases, alike in group_by(shown, partial(_trained_on, block)).items():
            whose = "" if alike == shown else f" of {listed([group.label for group in alike])}"
            if cases:
                notes.append(f"{block.suite}: training{whose} also used {listed(cases)}.")
        records = [block.records[group][0] for group in shown]
        if any(each.settings_in("env.") != records[0].settings_in("env.") for each in records):
            notes.append("Each row is scored with its own env settings.")
        if not all(block.is_comparable(metric, shown) for metric in study.metrics):
            advice = " Compare the own return." * ("own_return" in study.metrics)
            notes.append(UNLIKE_RETURNS + advice)
    if rising := [group.label for group in groups if group.is_still_rising]:
        notes.append(f"Validation was still rising as training ended: {listed(rising)}.")
    if study.labels_hide_settings:
        notes.append("settings.csv has every difference between the groups.")
    return [*dict.fromkeys(notes), *_unfinished(groups), *version_notes(study)]


def version_notes(study: Study) -> list[str]:
    """Where code, data or libraries differ: between these runs, or from what is here today."""
    task, notes = study.version, []
    if not study.is_first:
        notes.append(f"Another version of the task, which differs in {_words(task.differences)}.")
    elif task.outdated:
        notes.append(f"Changed since these runs: {_words(task.outdated)}.")
    facts = task.facts | study.code.facts
    if values := [k.partition(":")[2] + v for k, v in facts.items() if v.startswith("=")]:
        notes.append(f"Trained with {listed(values)}.")
    codes = group_by(study.groups, lambda group: group.code)
    for code in codes:
        if code.differences:
            notes.append(f"Code {code.name} differs in {_words(code.differences)}.")
        elif code.outdated and study.is_first and not task.outdated:
            notes.append(f"Changed since some of these runs: {_words(code.outdated)}.")
    if merged := [key for version in (task, *codes) for key in version.merged]:
        notes.append(
            f"Pooled by runs merge, and so declared equal: versions that differ in "
            f"{_words(merged)}."
        )
    for library, users in study.library_versions.items():
        each = (f"{version} for {listed(names, 3)}" for version, names in users.items())
        notes.append(f"The version of {library} differs: {'; '.join(each)}.")
    return notes


def _words(keys: list[str]) -> str:
    return listed(describe_keys(keys))


def command_for(records: Sequence[Record]) -> str:
    """The command that makes these records again: one sweep over their seeds, where one will do."""
    ordered = sorted(records, key=lambda record: record.summary.seed)
    if len(ordered) < 2 or ordered[0].summary.is_eval:
        return "\n".join(record.summary.command for record in ordered)
    seeds = ",".join(str(record.summary.seed) for record in ordered)
    return shlex.join(sweep_command(records, seeds))


def sweep_command(runs: Sequence[Record], seeds: str) -> list[str]:
    """The words of the newest run's command, as a sweep over `seeds`."""
    try:
        words = shlex.split(max(runs, key=created).summary.command)
    except ValueError:
        return []
    words = [word for word in words if not re.fullmatch(r"seed=\d+", word)]
    return words and [*words[:3], "-m", *words[3:], f"seed={seeds}"]


def curve_legend(view: View) -> str:
    """For the caption of learning curves."""
    smoothing = f" Smoothed over {100 * view.smoothing:g}% of a run." * bool(view.smoothing)
    return (
        f"{Statistic(view.statistic).legend} With fewer than {MIN_SEEDS_FOR_BAND} seeds, thin "
        f"lines show each seed in place of the band.{smoothing}"
    )


def _unfinished(groups: Iterable[Group]) -> list[str]:
    by_status = defaultdict(list)
    for group in groups:
        for run in (run for run in group.runs if not run.is_finished):
            by_status[run.status].append(f"{group.label} seed {run.summary.seed}")
    return [f"Missing, {status}: {listed(names, 8)}." for status, names in by_status.items()]


def _trained_on(block: Block, group: Group) -> tuple[str, ...]:
    details = (record.summary.suite_details[block.suite] for record in block.records[group])
    return tuple(dict.fromkeys(case for each in details for case in each.trained_on))
