"""`export`: a saved agent as one file for other software."""

import json
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any, Literal

import numpy as np
from gymnasium.spaces import Discrete

from rlexp.core.actions import leaves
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
_TOLERANCE = 1e-4  # times the size of a bound, if that is over 1
_MAX_MISMATCH_SHARE = 0.002  # single precision may flip a choice between nearly equal actions
_SUFFIXES = {"onnx": ".onnx", "sb3": ".zip"}
_CHECKED_STEPS, _CHECKED_ENVS = 200, 8
_NOT_CARRIED_OVER = (
    "It can train on there, but without the replay buffer, the optimiser's state, or any "
    "normalisation and schedules, so it may get worse. init_from= trains on within rlexp."
)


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
    print(f"Wrote {out}. {agreement}.")
    if kind == "sb3":
        print(_NOT_CARRIED_OVER)
    for note in task.export_notes(saved.folder.read_summary().suites):
        print(note)


def _agreement(saved: SavedAgent, exported: Policy, kind: str) -> str:
    """Says how closely the export acts as the agent does, or raises InputError."""
    actions, differences = saved.config.env.interface().actions, _differences(saved, exported)
    bound = (
        1 if isinstance(actions, Discrete) else max(1, np.abs([actions.low, actions.high]).max())
    )
    largest, mismatches = differences.max(), np.count_nonzero(differences > _TOLERANCE * bound)
    opening = f"On {len(differences):,} observations from the task, its actions are"
    if not mismatches:
        return f"{opening} within {largest:.1g} of the agent's"
    parts = saved.config.env.interface().action_adapter.parts.values()
    is_rounded = any(part.space.dtype not in (np.float32, np.float64) for part in parts)
    if is_rounded and mismatches <= _MAX_MISMATCH_SHARE * differences.size:
        return f"{opening} the agent's in all but {mismatches}"
    advice = "Try format=onnx." if kind == "sb3" else "Check that the model acts deterministically."
    raise InputError(
        f"The export's actions differ from the agent's by {largest:.2g}, so it was not written. "
        f"{advice}"
    )


def _differences(saved: SavedAgent, exported: Policy) -> np.ndarray:
    """For each observation, the largest one in any part of the task's own action."""
    from rlexp.experiment.evaluation import suite_env

    policy, task, differences = saved.policy(), saved.config.env, []
    adapter, count = task.interface().action_adapter, 1 if task.exists_once else _CHECKED_ENVS
    with closing(suite_env(saved.config, task.test_suites()[0], count, policy)) as env:
        env.autoreset = True
        obs, _ = env.reset(seed=0)
        for _ in range(_CHECKED_STEPS):
            actions = policy(obs)
            ours, theirs = (
                _side_by_side(x, count) for x in (adapter.native(actions), exported(obs))
            )
            differences.append(np.abs(theirs - ours).max(axis=1))
            obs, *_, info = env.step(actions)
            for side in (policy, exported):
                reset_policy(side, info["_final_obs"].nonzero()[0])
    return np.concatenate(differences)


def _side_by_side(actions: Any, count: int) -> np.ndarray:
    return np.hstack(
        [np.reshape(part, (count, -1)).astype(float) for _, part in leaves(actions, "")]
    )
