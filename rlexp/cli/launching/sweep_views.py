"""The view of a sweep's reports, checked before anything is trained."""

from pathlib import Path
from typing import Any

from rlexp.config.sweeps import Request
from rlexp.core.errors import InputError
from rlexp.core.settings import absolute
from rlexp.reports.files.report_folder import check_report_folder
from rlexp.reports.files.scores_file import read_scores
from rlexp.reports.files.view_choice import ViewChoice, choose_view
from rlexp.reports.files.view_file import read_view
from rlexp.reports.view import View, parse_view


class SweepViews:
    def __init__(self, value: Any, request: Request, *, has_report: bool) -> None:
        """`value` is that of the config's key `view`."""
        keys = {override.key.partition(".")[0] for override in request.typed}
        if "view" in keys and not has_report:
            raise InputError("view= shapes a report, which a single run does not write. Add -m.")
        self._view: View | None = None  # so that a follow-up sweep keeps the experiment's view
        if isinstance(value, str):
            self._view = read_view(Path(value).expanduser())
        elif value is not None or "experiment" in keys:
            view = parse_view(value, "view")
            self._view = view.model_copy(update={"scores": view.scores and absolute(view.scores)})
        if self._view and self._view.scores:
            read_scores(Path(self._view.scores))
        self._typed = self._view if "view" in keys else None
        self._choices: dict[Path, ViewChoice] = {}

    @property
    def show_last_checkpoints(self) -> bool:
        return any(choice.view.checkpoint == "last" for choice in self._choices.values())

    def check(self, directory: Path) -> None:
        """Raise InputError for whatever would stop the report of `directory`."""
        check_report_folder(directory / "report")
        self._choices[directory] = choose_view(directory / "report", self._typed, self._view)

    def choice(self, directory: Path) -> ViewChoice:
        """Chosen again, since the user may have edited view.yaml while the sweep ran."""
        try:
            return choose_view(directory / "report", self._typed, self._view)
        except InputError as error:
            return self._choices[directory]._replace(keeps_file=True, note=str(error))
