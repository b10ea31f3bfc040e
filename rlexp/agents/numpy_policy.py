"""A trained fully connected network as a policy that needs no torch.

Each row is computed by itself and in double precision, so an action never depends on the size
of its batch. A long episode would amplify even a difference in the last bit.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from rlexp.core.jit import inner

LAYER_NORM_EPS = 1e-5  # torch's default


@dataclass
class NumpyPolicy:
    """Takes raw observations: feature selection and normalisation lie in the first layer."""

    weights: list[np.ndarray]  # (inputs, outputs) for each layer
    biases: list[np.ndarray]
    activation: Literal["relu", "tanh"]
    head: Literal["argmax", "clip", "squash"]
    low: np.ndarray | None = None  # the bounds of continuous actions
    high: np.ndarray | None = None
    norms: list[list[np.ndarray]] | None = None  # the gain and shift of each hidden LayerNorm
    mask_start: int | None = None  # the first column of the observation's action mask

    def __call__(self, obs: np.ndarray) -> np.ndarray:
        values = np.ascontiguousarray(obs, np.float64)
        if values.shape[1:] != self.weights[0].shape[:1]:
            width = len(self.weights[0])
            raise ValueError(f"Observations need shape (n, {width}), not {values.shape}.")
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            if layer > 0 and self.norms:
                _layer_norm(values, *self.norms[layer - 1])
            if layer > 0:
                values = np.maximum(values, 0.0) if self.activation == "relu" else np.tanh(values)
            inputs, values = values, np.empty((len(values), len(bias)))
            _affine(inputs, weight, bias, values, np.empty(len(weight), np.uint64))
        if self.low is None or self.high is None:
            if self.mask_start is not None:
                values[np.asarray(obs)[:, self.mask_start :][:, : values.shape[1]] == 0] = -np.inf
            return values.argmax(axis=1)
        if self.head == "squash":
            values = self.low + (np.tanh(values) + 1) / 2 * (self.high - self.low)
        return values.clip(self.low, self.high).astype(np.float32)


@inner
def _affine(
    inputs: np.ndarray, weight: np.ndarray, bias: np.ndarray, outputs: np.ndarray, used: np.ndarray
) -> None:
    """It lists a row's nonzero inputs in `used`, since half of a ReLU layer's are zero."""
    for row in range(len(inputs)):
        x, out, count = inputs[row], outputs[row], 0
        for k in range(len(x)):
            used[count] = k
            count += x[k] != 0
        for j in range(len(bias)):
            out[j] = bias[j]
        for n in range(0, count, 4):  # four inputs for each pass over the outputs
            k0, k1 = used[n], used[min(n + 1, count - 1)]
            k2, k3 = used[min(n + 2, count - 1)], used[min(n + 3, count - 1)]
            w0, w1, w2, w3 = weight[k0], weight[k1], weight[k2], weight[k3]
            x0, x1 = x[k0], x[k1] if n + 1 < count else 0.0
            x2, x3 = x[k2] if n + 2 < count else 0.0, x[k3] if n + 3 < count else 0.0
            for j in range(len(bias)):
                out[j] += x0 * w0[j] + x1 * w1[j] + x2 * w2[j] + x3 * w3[j]


@inner
def _layer_norm(values: np.ndarray, gain: np.ndarray, shift: np.ndarray) -> None:
    for row in range(len(values)):
        x, mean, variance = values[row], 0.0, 0.0
        for j in range(len(x)):
            mean += x[j] / len(x)
        for j in range(len(x)):
            variance += (x[j] - mean) ** 2 / len(x)
        for j in range(len(x)):
            x[j] = (x[j] - mean) / np.sqrt(variance + LAYER_NORM_EPS) * gain[j] + shift[j]
