"""Scales observations and rewards for learning, as VecNormalize does, but compiled."""

from typing import NamedTuple

import numpy as np

from rlexp.agents.input_layout import VARIANCE_FLOOR, InputLayout
from rlexp.core.agent import Tree
from rlexp.core.jit import inner

_MAX_NORMALISED_REWARD = 50.0


class StoredObs(NamedTuple):
    """Rows of observations as buffers keep them, with pictures still in bytes."""

    floats: np.ndarray
    bytes: np.ndarray

    @classmethod
    def zeros(cls, rows: int, inputs: InputLayout) -> StoredObs:
        floats = np.zeros((rows, inputs.float_width), np.float32)
        return cls(floats, np.zeros((rows, inputs.width - inputs.float_width), np.uint8))


class RunningMeanStd:
    """The running mean and variance of the first `len(mean)` columns of batches of rows."""

    def __init__(self, mean: np.ndarray, factor: np.ndarray) -> None:
        """`mean` and `factor`, which is 1 / standard deviation, are updated in place."""
        self.mean, self.factor = mean, factor
        self.var, self.count, self._sums = np.ones(len(mean)), 1e-4, np.zeros((2, len(mean)))

    def update(self, rows: np.ndarray) -> None:
        _update_moments(rows, self.mean, self.var, self.count, self._sums)
        _invert_deviation(self.var, self.factor)
        self.count += len(rows)

    def state(self) -> Tree:
        return {"mean": self.mean.copy(), "var": self.var.copy(), "count": self.count}

    def load_state(self, state: Tree) -> None:
        self.mean[:], self.var[:], self.count = state["mean"], state["var"], state["count"]
        _invert_deviation(self.var, self.factor)


class BoundedMeanStd(RunningMeanStd):
    """Widens a column's deviation, so that no value seen so far is scaled beyond `limit`."""

    def __init__(self, mean: np.ndarray, factor: np.ndarray, limit: float) -> None:
        super().__init__(mean, factor)
        self.limit, self.min_var = limit, np.zeros(len(mean))

    def update(self, rows: np.ndarray) -> None:
        super().update(rows)
        _widen(rows, self.mean, self.limit, self.min_var)
        _invert_deviation(np.maximum(self.var, self.min_var), self.factor)

    def state(self) -> Tree:
        """`var` is the one that scales, since policies and exports read it."""
        widened = np.maximum(self.var, self.min_var)
        return super().state() | {"var": widened, "parts": np.stack([self.var, self.min_var])}

    def load_state(self, state: Tree) -> None:
        super().load_state(state)
        self.var[:], self.min_var[:] = state.get("parts", (state["var"], 0))


class Normaliser:
    """Observations are not clipped, so that their scaling folds into a network's first layer."""

    def __init__(
        self, inputs: InputLayout, num_envs: int, gamma: float, *, observations: bool,
        rewards: bool, return_std: float = 1.0, max_normalised: float | None = None,
    ) -> None:  # fmt: skip
        """With `rewards`, they are scaled so that discounted returns deviate by `return_std`."""
        self.inputs, self.gamma, self.returns = inputs, gamma, np.zeros(num_envs)
        self.return_std = return_std
        plain, split = len(inputs.vector), inputs.float_width
        self._offsets, self._factors = np.zeros(split), inputs.scales[:split].copy()
        self._unscaled = np.zeros(split), np.ones(split)
        self._byte_scales = inputs.scales[split:].astype(np.float32)
        self._is_whole = split == inputs.width and (inputs.columns == np.arange(split)).all()
        self.moments = {}
        if observations and plain:
            own = self._offsets[:plain], self._factors[:plain]
            self.moments["obs_rms"] = (
                BoundedMeanStd(*own, max_normalised) if max_normalised else RunningMeanStd(*own)
            )
        if rewards:
            self.moments["ret_rms"] = RunningMeanStd(np.zeros(1), np.ones(1))

    def store(self, obs: np.ndarray) -> StoredObs:
        """Select the agent's features from raw observations."""
        if self._is_whole and obs.shape[1] == self.inputs.width:
            return StoredObs(obs, np.empty((len(obs), 0), np.uint8))
        stored = StoredObs.zeros(len(obs), self.inputs)
        _select(obs, self.inputs.columns, *stored)
        return stored

    def rows(self, obs: StoredObs, indices: np.ndarray, *, is_scaled: bool = False) -> np.ndarray:
        """The network's input for these rows. `is_scaled` says the floats are normalised."""
        rows = np.empty((len(indices), self.inputs.width), np.float32)
        offsets, factors = self._unscaled if is_scaled else (self._offsets, self._factors)
        _gather(obs.floats, obs.bytes, indices, offsets, factors, self._byte_scales, rows)
        return rows

    def all_rows(self, stored: StoredObs) -> np.ndarray:
        if self._is_whole and not self.inputs.pictures and "obs_rms" not in self.moments:
            return stored.floats
        return self.rows(stored, np.arange(len(stored.floats)))

    def observe(self, stored: StoredObs) -> None:
        if moments := self.moments.get("obs_rms"):
            moments.update(stored.floats)

    def observe_rewards(self, rewards: np.ndarray, ended: np.ndarray) -> None:
        if moments := self.moments.get("ret_rms"):
            self.returns = self.returns * self.gamma + rewards
            moments.update(self.returns[:, None])
            self.returns[ended] = 0

    def reward_range(self) -> tuple[float, float]:
        """The factor on rewards, and the magnitude to which they are then clipped."""
        if not (moments := self.moments.get("ret_rms")):
            return 1.0, np.inf
        return moments.factor.item() * self.return_std, _MAX_NORMALISED_REWARD * self.return_std


@inner
def _update_moments(
    rows: np.ndarray, mean: np.ndarray, var: np.ndarray, count: float, sums: np.ndarray
) -> None:
    """Sums are taken about the old mean, which keeps them small."""
    for k in range(len(mean)):
        sums[0, k] = sums[1, k] = 0.0
    for i in range(len(rows)):
        for k in range(len(mean)):
            gap = rows[i, k] - mean[k]
            sums[0, k] += gap
            sums[1, k] += gap * gap
    total = count + len(rows)
    for k in range(len(mean)):
        shift = sums[0, k] / total
        mean[k] += shift
        var[k] = max(0.0, (var[k] * count + sums[1, k]) / total - shift * shift)


@inner
def _widen(rows: np.ndarray, mean: np.ndarray, limit: float, min_var: np.ndarray) -> None:
    for i in range(len(rows)):
        for k in range(len(mean)):
            min_var[k] = max(min_var[k], ((rows[i, k] - mean[k]) / limit) ** 2)


@inner
def _invert_deviation(var: np.ndarray, factor: np.ndarray) -> None:
    for k in range(len(var)):
        factor[k] = 1 / np.sqrt(var[k] + VARIANCE_FLOOR)


@inner
def _select(obs: np.ndarray, columns: np.ndarray, floats: np.ndarray, pixels: np.ndarray) -> None:
    split = floats.shape[1]
    for i in range(len(obs)):
        for k in range(split):
            floats[i, k] = obs[i, columns[k]]
        for k in range(pixels.shape[1]):
            pixels[i, k] = obs[i, columns[split + k]]


@inner
def _gather(
    floats: np.ndarray, pixels: np.ndarray, indices: np.ndarray, offsets: np.ndarray,
    factors: np.ndarray, byte_scales: np.ndarray, rows: np.ndarray,
) -> None:  # fmt: skip
    for b in range(len(indices)):
        source = indices[b]
        for k in range(len(offsets)):
            rows[b, k] = (floats[source, k] - offsets[k]) * factors[k]
    for b in range(len(indices) if len(byte_scales) else 0):
        picture, rest = pixels[indices[b]], rows[b, len(offsets) :]
        for k in range(len(byte_scales)):
            rest[k] = np.float32(picture[k]) * byte_scales[k]
