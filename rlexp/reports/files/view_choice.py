"""Which view a report uses, and which view files it writes."""

from pathlib import Path
from typing import NamedTuple

from rlexp.reports.files.report_folder import VIEW, ReportFolder, lock_if_in_use
from rlexp.reports.files.view_file import read_view
from rlexp.reports.view import View

SWEEP_VIEW = ".sweep-view.yaml"  # so that later reports on a study keep its experiment's view


class ViewChoice(NamedTuple):
    view: View
    is_strict: bool = False  # whether a name that no run has is refused, or only mentioned
    keeps_file: bool = False  # the folder's view.yaml is the user's
    of_sweep: View | None = None  # to remember
    note: str = ""


def choose_view(path: Path, typed: View | None = None, of_sweep: View | None = None) -> ViewChoice:
    """The first of: the typed view, an edited view.yaml in `path`, and the latest sweep's."""
    with lock_if_in_use(path):
        return _choose(ReportFolder(path), typed, of_sweep)


def _choose(folder: ReportFolder, typed: View | None, of_sweep: View | None) -> ViewChoice:
    file = folder.path / VIEW
    is_edited = file.is_file() and not folder.is_ours(VIEW)
    if typed is not None:
        is_that_file = is_edited and Path(typed.source).exists() and file.samefile(typed.source)
        folder.check_replaceable([] if is_that_file else [VIEW])
        return ViewChoice(typed, True, is_that_file, of_sweep)
    if is_edited:
        note = f"This report follows {file}, which you have edited."
        return ViewChoice(read_view(file), True, True, of_sweep, note)
    folder.check_replaceable([VIEW])
    if of_sweep is None and folder.is_ours(SWEEP_VIEW):
        return ViewChoice(read_view(folder.path / SWEEP_VIEW, "The view of the last sweep"))
    return ViewChoice(of_sweep or View(), of_sweep=of_sweep)
