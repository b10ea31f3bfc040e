"""Applies a view to studies: chooses, orders, labels and colours their tasks and groups."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from rlexp.core.errors import InputError, suggest
from rlexp.core.text import listed
from rlexp.reports.data.groups import Group, group_by
from rlexp.reports.data.looks import COLOURS, Look, assign_looks
from rlexp.reports.data.study import Study
from rlexp.reports.view import Entry, GroupEntry, TaskEntry, View, find


class Selection(NamedTuple):
    studies: list[Study]
    view: View  # with every shown group and task spelled out
    hints: dict[str, str]  # for the comments in its file
    notes: list[str]


def select(studies: Sequence[Study], view: View, *, is_strict: bool) -> Selection:
    """Unless it is strict, a view may name what no run has, as when part of a sweep has run."""
    known = {
        "groups": [[name] for name in ordered_names(studies)],
        "tasks": [study.names for study in studies],
        "metrics": [
            [key, m.heading, m.heading.removesuffix(" (%)")]
            for s in studies
            for key, m in s.all_metrics.items()
        ],
        "suites": [[block.suite] for s in studies for block in (*s.blocks, *s.eval_blocks)],
    }
    notes: list[str] = []
    entries = {
        kind: _resolve(view, kind, aliases, None if is_strict else notes)
        for kind, aliases in known.items()
    }
    view = view.model_copy(update=entries)
    looks = _looks(studies, view)
    groups = view.groups or dict.fromkeys(ordered_names(studies), GroupEntry())
    by_task, short = {study.task: study for study in studies}, short_titles(studies)
    tasks, shown = view.tasks or dict.fromkeys(by_task, TaskEntry()), []
    for task, entry in tasks.items():
        by_name = {group.name: group for group in by_task[task].groups}
        chosen = [by_name[name] for name in view.groups or by_name if name in by_name]
        for group in chosen:
            label = groups[group.name].label
            group.label = label if label and label != group.name else group.label
            group.look = looks[group.name]
        if chosen:
            title = entry.label if entry.label and entry.label != short[task] else task
            shown.append(replace(by_task[task], groups=chosen, view=view, title=title))
    if studies and not shown:
        raise InputError(f"{view.place('groups')}: none of these groups ran on these tasks.")

    names = [name for name in groups if any(g.name == name for s in shown for g in s.groups)]
    hidden_tasks = [task for task in by_task if all(study.task != task for study in shown)]
    if hidden := [*(name for name in ordered_names(studies) if name not in groups), *hidden_tasks]:
        notes.append(f"Left out by the view: {listed(hidden)}.")
    spelled_out = {
        "groups": {
            name: GroupEntry(label=groups[name].label or name[:200], colour=looks[name].colour)
            for name in names
        },
        "tasks": {
            task: TaskEntry(label=entry.label or short[task][:200], metric=entry.metric)
            for task, entry in tasks.items()
            if task not in hidden_tasks
        },
    }
    view = view.model_copy(update=spelled_out)
    _check_labels(view)
    hints = {f"tasks.{study.task}": f"by {study.headline}" for study in shown if study.headline}
    for kind in ("metrics", "suites"):
        hints[kind] = f"or some of [{', '.join(dict.fromkeys(own[0] for own in known[kind]))}]"
    return Selection(shown, view, hints, notes)


def ordered_names(studies: Sequence[Study]) -> list[str]:
    """In the order of the study that has the most groups."""
    fullest = sorted(studies, key=lambda study: (not study.is_first, -len(study.groups)))
    return list(dict.fromkeys(group.name for study in fullest for group in study.groups))


def short_titles(studies: Sequence[Study]) -> dict[str, str]:
    """`Hopper-v5` for `gym Hopper-v5`, unless two tasks would then read alike."""
    alike = group_by(studies, lambda study: study.names[1] if study.is_first else study.task)
    return {s.task: short if len(own) == 1 else s.task for short, own in alike.items() for s in own}


def _resolve(
    view: View, kind: str, known: Sequence[Sequence[str]], notes: list[str] | None
) -> dict[str, Entry]:
    """The view's entries of one kind, under the first of each thing's names."""
    entries: Mapping[str, Entry] = getattr(view, kind)
    matches = group_by(known, lambda names: find(entries, names))
    resolved, absent = {}, []
    for key, entry in entries.items():
        candidates = list(dict.fromkeys(names[0] for names in matches.get(key, ())))
        if key in candidates or len(candidates) == 1:
            resolved[name := key if key in candidates else candidates[0]] = entry
            view.add_alias(kind, key, name)
            continue
        advice = suggest(key, candidates or (names[0] for names in known))
        problem = "several have" if candidates else "none has"
        message = f"{view.place(kind, key)}: of the {kind}, {problem} the name `{key}`. {advice}"
        if notes is None:
            raise InputError(message)
        if candidates:
            notes.append(message)
        else:
            absent.append(key)
    if absent and notes is not None:
        notes.append(f"The view also names {kind} that no run here has: {listed(absent)}.")
    return resolved


def _looks(studies: Sequence[Study], view: View) -> dict[str, Look]:
    """Hiding or moving a group changes no other's colour."""
    names = ordered_names(studies)
    if len(names) > len(COLOURS):  # the groups that figures show get the distinct colours
        tops: list[list[Group]] = [study.top_groups(len(COLOURS)) for study in studies]
        best = (group.name for group in itertools.chain(*itertools.zip_longest(*tops)) if group)
        names = [*best, *names]
    looks = assign_looks(names)
    chosen = {name: entry.colour for name, entry in view.groups.items() if entry.colour}
    taken = {colour for name, colour in chosen.items() if colour != looks[name].colour}
    free = [c for c in reversed(COLOURS) if c not in taken | {x.colour for x in looks.values()}]
    for name, look in looks.items():
        if name in chosen and chosen[name] != look.colour:
            looks[name] = look._replace(colour=chosen[name], pattern=0)
        elif name not in chosen and look.colour in taken:
            looks[name] = look._replace(colour=free.pop()) if free else look._replace(pattern=1)
    return looks


def _check_labels(view: View) -> None:
    for kind in ("groups", "tasks"):
        entries = getattr(view, kind)
        for label, names in group_by(entries, lambda name: entries[name].label).items():  # noqa: B023
            if len(names) > 1:
                raise InputError(
                    f"{view.place(kind, names[1])}: {names[0]} and {names[1]} would both be "
                    f"called `{label}`. Give one another label."
                )
