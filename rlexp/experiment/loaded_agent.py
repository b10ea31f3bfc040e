"""`rlexp.load_agent`: a saved agent that takes its task's observations and gives its actions."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
from gymnasium import spaces

from rlexp.core.task import MASK, Policy, Task, reset_policy
from rlexp.experiment.saved_agent import SavedAgent


class LoadedAgent:
    """A greedy policy over one observation or a batch, as the task gives them or flattened."""

    def __init__(self, policy: Policy, task: Task) -> None:
        self._policy, self._frame, self._stack = policy, task.frame_interface(), task.frame_stack
        self._actions = self._frame.action_adapter
        self._history: np.ndarray | None = None  # the stacked frames; NaN where a row starts anew
        self._gets_batches_of_states = False  # as long as a one-hot row, which one may look like

    def __call__(self, obs: Any, action_mask: Any = None) -> Any:
        """If the agent learnt with masks, give the task's own, unless `obs` holds it."""
        if action_mask is None and isinstance(obs, Mapping):
            action_mask = obs.get(MASK) if self._frame.mask_columns else None
        rows = self._flat(obs)
        is_single, rows = rows.ndim == 1, np.atleast_2d(rows)
        actions = self._policy(self._stacked(self._with_masks(rows, action_mask, is_single)))
        return self._actions.each_native(actions)[0] if is_single else self._actions.native(actions)

    def reset(self, rows: np.ndarray | None = None) -> None:
        """Call this as episodes start, in these rows or in all, for memory or stacked frames."""
        reset_policy(self._policy, rows)
        if rows is None:
            self._history = None
        elif self._history is not None:
            self._history[rows] = np.nan

    def _flat(self, obs: Any) -> np.ndarray:
        """One row or a batch of rows. Rows that are already flat pass through."""
        space = self._frame.native_space
        if space is None or self._is_flat(obs, space):
            return np.asarray(obs, np.float32)
        return _flattened(space, obs).astype(np.float32)

    def _is_flat(self, obs: Any, space: spaces.Space) -> bool:
        if isinstance(obs, Mapping) or (isinstance(obs, tuple) and isinstance(space, spaces.Tuple)):
            return False
        array, widths = np.asarray(obs), (spaces.flatdim(space), self._frame.width * self._stack)
        if array.ndim not in (1, 2) or array.shape[-1] not in widths:
            return False
        if isinstance(space, spaces.Discrete):  # a one-hot row, or a batch of as many states?
            if array.ndim == 2 or array.dtype.kind == "f":
                return True
            self._gets_batches_of_states |= not _is_one_hot(array)
            return not self._gets_batches_of_states
        return not space.shape or array.shape[-len(space.shape) :] != space.shape

    def _with_masks(self, rows: np.ndarray, given: Any, is_single: bool) -> np.ndarray:
        columns = self._frame.mask_columns
        if not columns and given is not None:
            raise ValueError("This agent learnt without action masks, so it cannot take one.")
        if not columns or rows.shape[1] != columns.start:  # flat rows may already hold their masks
            return rows
        if given is None:
            raise ValueError(
                "This agent learnt with action masks. Give it the task's, as in "
                "agent(obs, action_mask=env.unwrapped.action_masks()) or info['action_mask']."
            )
        masks = [self._actions.joint_mask(mask) for mask in ([given] if is_single else given)]
        return np.hstack([rows, masks], dtype=np.float32)

    def _stacked(self, frames: np.ndarray) -> np.ndarray:
        if self._stack == 1 or frames.shape[1] != self._frame.width:
            return frames  # they may be stacked already; the policy refuses any other width
        first = np.tile(frames, self._stack)
        if self._history is None or len(self._history) != len(frames):
            self._history = first
        pushed = np.hstack([frames, self._history[:, : -frames.shape[1]]])
        self._history = np.where(np.isnan(pushed), first, pushed)
        return self._history.copy()


def load_agent(run: str | Path, checkpoint: Literal["best", "last"] = "best") -> LoadedAgent:
    """The greedy policy of a run."""
    saved = SavedAgent.open(run, checkpoint)
    return LoadedAgent(saved.policy(), saved.config.env)


def _flattened(space: Any, value: Any) -> np.ndarray:
    """As `gymnasium.spaces.flatten`, but for a batch too, whose axis stays in front."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        keyed = space.items() if isinstance(space, spaces.Dict) else enumerate(space)
        return np.concatenate([_flattened(part, value[key]) for key, part in keyed], axis=-1)
    array = np.asarray(value)
    batch = array.shape[: array.ndim - len(space.shape)]
    if len(batch) > 1 or array.shape != (*batch, *space.shape):
        raise ValueError(f"An observation needs shape {space.shape}, not {array.shape}.")
    if not isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        return array.reshape(*batch, -1)
    counts = np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec).astype(int)
    values = (array.astype(int) - space.start).reshape(*batch, -1)
    if ((values < 0) | (values >= counts)).any():
        raise ValueError(f"The observation {value} is outside its space {space}.")
    one_hot = np.zeros((*batch, counts.sum()), np.float32)
    np.put_along_axis(one_hot, values + counts.cumsum() - counts, 1, axis=-1)
    return one_hot


def _is_one_hot(array: np.ndarray) -> bool:
    return np.count_nonzero(array) == 1 and array.sum() == 1
