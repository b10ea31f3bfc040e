"""`export`: a saved agent as one file for other software."""

import json
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Literal

import numpy as np
from gymnasium.spaces import Discrete

from rlexp.core.commands import Arguments
from rlexp.core.errors import InputError
from rlexp.core.outputs import check_replaceable, write_output
from rlexp.core.settings import Settings
from rlexp.core.task import Policy, reset_policy
from rlexp.experiment.saved_agent import SavedAgent

USAGE = """\
python -m rlexp export RUN format=onnx|sb3 out=FILE

The file takes raw observations and gives the task's actions. It is checked against the agent.
"""
# Plain networks in ONNX compute in double precision, and all else in single.
_DOUBLE_TOLERANCE, _SINGLE_TOLERANCE = 1e-5, 1e-4
_MAX_MISMATCH_SHARE = 0.002  # single precision may flip a choice between nearly equal actions
_SUFFIXES = {"onnx": ".onnx", "sb3": ".zip"}
_CHECKED_STEPS, _CHECKED_ENVS = 200, 8


class Options(Settings):
    format: Literal["onnx", "sb3"] | None = None
    """The format: ONNX, or a .zip for Stable-Baselines3; null goes by the name of `out`."""
    out: str | None = None
    """The file to write; by default policy.onnx or policy.zip in the run's folder."""
    checkpoint: Literal["best", "last"] = "best"
    """The checkpoint to export: the best on validation, or the last."""


def run(arguments: Arguments) -> None:
    words, options = arguments.words, arguments.options(Options, USAGE)
    if len(words) != 1:
        raise InputError(f"export takes one run's folder: {USAGE.splitlines()[0]}")
    saved = SavedAgent.open(words[0], options.checkpoint)
    kind = options.format or ("sb3" if str(options.out).endswith(".zip") else "onnx")
    task, suffix = saved.config.env, _SUFFIXES[kind]
    out = Path(options.out).expanduser() if options.out else saved.folder.path / f"policy{suffix}"
    check_replaceable(out)

    # Paths on this machine mean nothing where the export runs.
    paths = {key.split(".")[0] for key in task.path_settings}
    settings = task.model_dump(mode="json", by_alias=True, exclude=paths)
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch, f"policy{suffix}")
        exported = saved.config.agent.export(
            kind, draft, saved.weights, task.interface(), json.dumps(settings)
        )
        agreement = _agreement(saved, exported, kind)
        with write_output(out) as file:
            file.write(draft.read_bytes())
    print(
        f"Wrote {out}. On {_CHECKED_STEPS * _CHECKED_ENVS:,} observations from the task, its "
        f"actions {agreement}."
    )


def _agreement(saved: SavedAgent, exported: Policy, kind: str) -> str:
    """Says how closely the export acts as the agent does, or raises InputError."""
    differences = _differences(saved, exported)
    is_double = kind == "onnx" and "network" in saved.weights
    largest, mismatches = differences.max(), np.count_nonzero(differences)
    if largest <= (_DOUBLE_TOLERANCE if is_double else _SINGLE_TOLERANCE):
        return f"are within {largest:.1g} of the agent's"
    is_discrete = isinstance(saved.config.env.interface().actions, Discrete)
    if is_discrete and not is_double and mismatches <= _MAX_MISMATCH_SHARE * differences.size:
        return f"are the agent's in all but {mismatches}"
    advice = "Try format=onnx." if kind == "sb3" else "Check that the model acts deterministically."
    raise InputError(
        f"The export's actions differ from the agent's by {largest:.2g}, so it was not written. "
        f"{advice}"
    )


def _differences(saved: SavedAgent, exported: Policy) -> np.ndarray:
    from rlexp.experiment.evaluation import suite_env

    policy, differences = saved.policy(), []
    suite = saved.config.env.test_suites()[0]
    with closing(suite_env(saved.config, suite, _CHECKED_ENVS, policy)) as env:
        env.autoreset = True
        obs, _ = env.reset(seed=0)
        for _ in range(_CHECKED_STEPS):
            actions = policy(obs)
            differences.append(np.abs(exported(obs) - actions))
            obs, *_, info = env.step(actions)
            for side in (policy, exported):
                reset_policy(side, info["_final_obs"].nonzero()[0])
    return np.array(differences)
