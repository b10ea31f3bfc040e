"""The options of each logger. None of them is part of a run."""

import re
from collections.abc import Mapping
from importlib.util import find_spec
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from rlexp.core.errors import InputError, missing_extra, suggest
from rlexp.core.settings import Positive, Settings
from rlexp.core.validation import validate

Text = Annotated[str, Field(min_length=1, max_length=128)]
URL_PASSWORD = re.compile(r"(?<=://)[^/\s:]*:\S*@|(?i:[?&;]\w*(password|pwd|token|secret)=[^&\s]*)")
NOT_IN_WANDB_PROJECTS = re.compile(r"[/\\#?%:]")


class Logger(Settings):
    synonyms: ClassVar = {"name": "Use logger.run_name."}

    service: str  # also the name of its library, and of the extra that installs that
    group: Text | None = None
    """The group that holds the run; null for the name of the folder that holds its seeds."""
    run_name: Text | None = None
    """The run's name there; null for its label and seed."""
    timeout_s: Annotated[Positive, Field(le=86_400)] = 60.0
    """Once training has ended, a logger that sends nothing for this long is given up."""

    def check(self) -> None:
        # A folder that W&B has left in the working folder passes for a package without a file.
        if (spec := find_spec(self.service)) is None or spec.origin is None:
            raise missing_extra(self.service, self.service)


class Wandb(Logger):
    synonyms: ClassVar = Logger.synonyms | {
        "api_key": "Run `wandb login`, or set WANDB_API_KEY.",
        "offline": "Use logger.mode=offline.",
        "dir": "Set WANDB_DIR.",
    }

    project: Text | None = None
    """The project; null for WANDB_PROJECT, or else the study's name."""
    entity: Text | None = None
    """The user or team; null for WANDB_ENTITY, or else your default."""
    mode: Literal["online", "offline"] | None = None
    """Offline only writes files, for `wandb sync`; null for WANDB_MODE, or else online."""
    tags: tuple[Annotated[Text, Field(max_length=64)], ...] = ()
    """Tags for each run, as in [baseline,v2]."""

    def check(self) -> None:
        super().check()
        if found := NOT_IN_WANDB_PROJECTS.search(self.project or ""):
            raise InputError(f"logger.project={self.project}: W&B allows no {found[0]} in it.")


class Mlflow(Logger):
    synonyms: ClassVar = Logger.synonyms | dict.fromkeys(
        ("project", "experiment_name"), "Use logger.experiment."
    )

    tracking_uri: Annotated[str, Field(min_length=1)] | None = None
    """A server or a database; null for MLFLOW_TRACKING_URI, or else the file <root>/mlflow.db."""
    experiment: Text | None = None
    """The experiment; null for MLFLOW_EXPERIMENT_NAME, or else the study's name."""
    tags: dict[Text, Text] = Field(default_factory=dict)
    """Tags for each run, as in {stage:baseline}."""

    def check(self) -> None:
        super().check()
        if URL_PASSWORD.search(self.tracking_uri or ""):
            raise InputError(
                "logger.tracking_uri holds a password, and runs keep a copy of your YAML files. "
                "Leave the key out, and set MLFLOW_TRACKING_URI."
            )


_LOGGERS: dict[str, type[Logger]] = {"wandb": Wandb, "mlflow": Mlflow}


def build_logger(node: Any) -> Logger | None:
    """The checked settings for the `logger` part of a config."""
    if node is None:
        return None
    if not isinstance(node, Mapping) or "service" not in node:
        raise InputError(
            "Choose the logger by logger=wandb or logger=mlflow, or in a file by "
            "`defaults: [override /logger: wandb]`."
        )
    if (service := str(node["service"])) == "none":
        return None
    if service not in _LOGGERS:
        raise InputError(f"logger.service={service} is unknown. {suggest(service, _LOGGERS)}")
    logger = validate(_LOGGERS[service], node, "logger", owner=f"logger={service}")
    logger.check()
    return logger
