"""Every setting in which groups differ, for the labels that have no room to name them all."""

from rlexp.reports.reading.labels import spell
from rlexp.reports.reading.study import Study
from rlexp.reports.tables.table import NO_VALUE, Row, Table

_GROUPS_ACROSS = 4


def settings_tables(study: Study) -> list[Table]:
    """A few groups side by side in each."""
    tables = []
    for first in range(0, len(study.groups) * study.labels_hide_settings, _GROUPS_ACROSS):
        groups = study.groups[first : first + _GROUPS_ACROSS]
        headings = ["Setting", *(group.label for group in groups)]
        table = Table("settings", "Every setting in which the groups differ", headings, [])
        for key in study.differing_settings:
            values = {g.label: g.settings[key] for g in groups if key in g.settings}
            cells = [spell(values[g.label]) if g.label in values else NO_VALUE for g in groups]
            table.rows.append(Row([key, *cells], []))
            table.data += [
                {"task": study.task, "group": label, "setting": key, "value": value}
                for label, value in values.items()
            ]
        tables.append(table)
    return tables
