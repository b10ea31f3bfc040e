"""Every setting in which groups differ, for the labels that have no room to name them all."""

from collections.abc import Iterator

from rlexp.reports.data.labels import format_value
from rlexp.reports.data.study import Study
from rlexp.reports.tables.table import NO_VALUE, Row, Section, Table

SETTINGS = Section(20, "Settings")
_GROUPS_PER_TABLE = 4


def tables(study: Study) -> Iterator[Table]:
    for first in range(0, len(study.groups) * study.labels_hide_settings, _GROUPS_PER_TABLE):
        groups = study.groups[first : first + _GROUPS_PER_TABLE]
        headings = ["Setting", *(group.label for group in groups)]
        table = Table(SETTINGS, "settings", "Every setting in which the groups differ", headings)
        for key in study.differing_settings:
            values = {g.label: g.settings[key] for g in groups if key in g.settings}
            cells = [format_value(g.settings.get(key, NO_VALUE)) for g in groups]
            table.rows.append(Row([key, *cells], []))
            table.data += [{"group": k, "setting": key, "value": v} for k, v in values.items()]
        yield table
