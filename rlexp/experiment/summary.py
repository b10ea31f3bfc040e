"""summary.json: the status, results and provenance of a run, or of an eval of a run."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, PlainSerializer, model_validator

from rlexp.core.inputs import Digests
from rlexp.core.task import Metric

Status = Literal["running", "finished", "failed", "interrupted"]
# Unknown keys are kept, so that rewriting a file loses nothing.
_CONFIG = ConfigDict(extra="allow", allow_inf_nan=False, defer_build=True)


class SuiteDetails(BaseModel):
    model_config = _CONFIG

    key: str  # a digest of the suite's episodes and test settings
    cases: int
    episodes: int  # of each case
    trained_on: list[str] = []  # the cases that training also used
    case_means: dict[str, dict[str, float | None]] = {}  # only of an itemised suite


class Summary(BaseModel):
    """Only the fields that were read or set are written."""

    model_config = _CONFIG

    format: int
    status: Status  # as last written; `RunFolder.status` also notices a killed run
    steps: int = 0  # with those of the run that it went on from
    earlier_budget: int = 0  # the train.steps of that run, and of any before it
    is_still_rising: bool = False  # its validation score, as training ended
    cpu_seconds: float = 0.0
    wall_seconds: float = 0.0
    suites: dict[str, dict[str, float | None]]  # suite -> metric -> mean
    suite_details: dict[str, SuiteDetails]
    validation: dict[str, int | float | None]  # the best checkpoint's steps and means
    hash: str
    label: str = ""
    seed: int
    command: str = ""
    choices: dict[str, str] = {}
    created: Annotated[AwareDatetime, PlainSerializer(datetime.isoformat)]
    metrics: dict[str, Annotated[Metric, PlainSerializer(Metric._asdict)]]
    curves: dict[str, str] = {}  # further columns of progress.csv that reports draw -> labels
    score_label: str = "Score"
    agent_note: str = ""
    test_settings: list[str] = []
    reward_settings: list[str] = []
    hardware: dict[str, Any] = {}
    versions: dict[str, str] = {}
    error: str = ""
    pruned: bool = False

    # Format 1 has only `rules`, a digest of the task's code. Format 2 has the others.
    rules: str = ""
    settings_digest: str = ""
    inputs: dict[str, Digests] = {}  # of the `task` and of the `agent`
    data_files: Digests = {}
    working_folder: str = ""
    folders: list[str] = []  # the user's module folders, relative to the run's
    git_commit: str | None = None

    # Only an eval has these.
    run: str | None = None  # the folder of the run that it scored
    checkpoint: str = "best"
    overrides: dict[str, Any] = {}
    changes: Digests = {}  # the inputs that had changed since training

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.suites.keys() != self.suite_details.keys():
            raise ValueError("suite_details")
        if self.inputs and not (self.inputs.keys() == {"task", "agent"} and self.settings_digest):
            raise ValueError("inputs")
        return self

    @property
    def is_eval(self) -> bool:
        return self.run is not None

    @property
    def all_inputs(self) -> Digests:
        """The inputs of the agent and of the task together."""
        return self.inputs.get("agent", {}) | self.inputs.get("task", {})

    @property
    def scores(self) -> dict[str, float]:
        """The test results, under names such as `test/return`."""
        suites = self.suites.items()
        return {f"{s}/{k}": v for s, means in suites for k, v in means.items() if v is not None}

    @property
    def suite_keys(self) -> dict[str, str]:
        return {name: details.key for name, details in self.suite_details.items()}

    @property
    def table_metrics(self) -> dict[str, Metric]:
        """0.1.0 labelled the episode length Steps, which reads as training steps in a table."""
        if (length := self.metrics.get("length")) and length.label == "Steps":
            return self.metrics | {"length": length._replace(label="Episode length")}
        return self.metrics
