"""Gives a group the same name on every task, so that tasks can be set side by side.

Defaults are tuned for each task, so the groups of two tasks never have equal settings. What makes
them the same method is their variant, their agent, and the values of whatever was swept.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

from rlexp.reports.data import labels
from rlexp.reports.data.groups import Group, factors_of, group_by, make_group_labels
from rlexp.reports.data.study import Study


def share_names(studies: Sequence[Study]) -> None:
    """Sets each group's `name`. Where tasks have groups in common, that is its label too."""
    for group in (group for study in studies for group in study.groups):
        group.name = group.label
    if sum(study.is_first for study in studies) < 2:
        return
    names = _names(studies, with_variants=True)
    if _shared(studies, names):
        for group, name in names.items():
            group.name = group.label = name
    elif _shared(studies, names := _names(studies, with_variants=False)) > 1:
        for group, name in names.items():  # each variant names a task too, as in hopper_sac
            group.name = name


def _shared(studies: Sequence[Study], names: dict[Group, str]) -> int:
    uses = Counter(names[group] for study in studies if study.is_first for group in study.groups)
    return sum(count > 1 for count in uses.values())


def _names(studies: Sequence[Study], *, with_variants: bool) -> dict[Group, str]:
    every = [group for study in studies for group in study.groups]
    methods = {g: (g.variant if with_variants else None, g.choices["agent"]) for g in every}
    swept: dict[object, list[str]] = defaultdict(list)  # for each method, what varies on some task
    for groups in group_by(every, lambda group: group.newest.task).values():
        for group, own in zip(groups, factors_of(groups, with_variants), strict=True):
            swept[methods[group]] += [key for key in own if key not in ("variant", "agent", "env")]
    typed = {key for group in every for key in group.typed_keys}
    agents = Counter(variant for variant, _ in set(methods.values()))

    def factors(group: Group) -> labels.Factors:
        (variant, agent), values = methods[group], group.settings | group.choices
        named = {"variant": variant} if variant else {}
        named |= {"agent": agent} if agents[variant] > 1 or not variant else {}
        # A value that this group was not given, and others were, is its task's default.
        keys = (k for k in swept[methods[group]] if k in group.typed_keys or k not in typed)
        return named | {key: values[key] for key in keys if key in values}

    names = dict(zip(every, make_group_labels(every, list(map(factors, every))), strict=True))
    for study in studies:
        for group in study.groups:
            names[group] += f" (code {group.code.name})" * (group.code is not study.code)
        for alike in group_by(study.groups, names.__getitem__).values():
            for group in alike if len(alike) > 1 else ():
                names[group] += f" ({group.label})"
    return names
