"""Hydra's own settings: which of them take effect here, and what to use in place of the others."""

from rlexp.core.errors import InputError

_HONOURED = (
    "hydra/launcher",
    "hydra.launcher",
    "hydra.job.config.override_dirname",
    "hydra.job.env_copy",
    "hydra.job.env_set",
    "hydra.job.name",
    "hydra.mode",
    "hydra.searchpath",
    "hydra.sweeper.params",
)
_INSTEAD = {
    ("hydra.sweeper", "hydra/sweeper"): "Use jobs= to limit a sweep, and `search` for Optuna.",
    ("hydra.callbacks", "hydra/callbacks"): "Read the results with rlexp.load_results.",
    ("hydra.job.chdir",): "Jobs run in the working folder.",
    ("hydra.run", "hydra.sweep", "hydra.output", "hydra/output"): "Place runs by root= and name=.",
}


def check_hydra_key(key: str, place: str = "") -> None:
    if not f"{key}.".startswith(tuple(f"{honoured}." for honoured in _HONOURED)):
        advice = next((text for keys, text in _INSTEAD.items() if key.startswith(keys)), "")
        raise InputError(f"{place}{key} has no effect in rlexp. Leave it out. {advice}".strip())
