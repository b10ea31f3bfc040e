"""Running statistics of observations and returns, as in VecNormalize, but compiled."""

import numpy as np

from rlexp.core.agent import Tree
from rlexp.core.jit import inner

VARIANCE_FLOOR = 1e-6
LARGEST_REWARD = 50.0


class Moments:
    """The mean and variance of each column, over all the rows that it has been shown."""

    def __init__(self, width: int) -> None:
        self.mean, self.var, self.count = np.zeros(width), np.ones(width), 1e-4
        self._sums = np.zeros((2, width))

    @property
    def factor(self) -> np.ndarray:
        """One over the standard deviation."""
        return 1 / np.sqrt(self.var + VARIANCE_FLOOR)

    def update(self, rows: np.ndarray) -> None:
        _absorb(rows, self.mean, self.var, self.count, self._sums)
        self.count += len(rows)

    def state(self) -> Tree:
        return {"mean": self.mean.copy(), "var": self.var.copy(), "count": self.count}

    def load_state(self, state: Tree) -> None:
        self.mean[:], self.var[:], self.count = state["mean"], state["var"], state["count"]


class Normaliser:
    """Observations are not clipped, so that their scaling folds into a network's first layer."""

    def __init__(
        self, shape: tuple[int, int], gamma: float, *, observations: bool, rewards: bool
    ) -> None:
        self.gamma, self.returns = gamma, np.zeros(shape[0])
        self.moments = {"obs_rms": Moments(shape[1])} if observations else {}
        self.moments |= {"ret_rms": Moments(1)} if rewards else {}

    def update(self, obs: np.ndarray, rewards: np.ndarray, ended: np.ndarray) -> None:
        if moments := self.moments.get("obs_rms"):
            moments.update(obs)
        if moments := self.moments.get("ret_rms"):
            self.returns = self.returns * self.gamma + rewards
            moments.update(self.returns[:, None])
            self.returns[ended] = 0

    def observations(self, raw: np.ndarray) -> np.ndarray:
        if not (moments := self.moments.get("obs_rms")):
            return raw
        scaled = np.empty_like(raw)
        _standardise(raw, moments.mean, moments.factor, scaled)
        return scaled

    def reward_range(self) -> tuple[float, float]:
        """What rewards are multiplied by, and the size to which they are then clipped."""
        if not (moments := self.moments.get("ret_rms")):
            return 1.0, np.inf
        return moments.factor.item(), LARGEST_REWARD


@inner
def _absorb(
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
def _standardise(raw: np.ndarray, mean: np.ndarray, factor: np.ndarray, scaled: np.ndarray) -> None:
    for i in range(len(raw)):
        for k in range(len(mean)):
            scaled[i, k] = (raw[i, k] - mean[k]) * factor[k]
