"""Writes a stock model as one file that takes raw observations and gives the task's actions."""

import io
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box

from rlexp.agents.stock.model import buffer_rows
from rlexp.agents.stock.policy import StockPolicy
from rlexp.agents.stock.settings import StockSettings
from rlexp.core.agent import Tree
from rlexp.core.errors import InputError, import_extra
from rlexp.core.onnx_policy import OnnxPolicy
from rlexp.core.plugins import describe
from rlexp.core.task import Interface, Policy

_OPSET = 17  # old enough for runtimes from 2022 on


def write(
    agent: StockSettings, kind: str, path: Path, weights: Tree, interface: Interface, task_json: str
) -> Policy:
    policy = StockPolicy(agent, weights, interface)
    if policy.state_size or policy.layout.has_masks:
        needs = "memory" if policy.state_size else "action masks"
        raise InputError(
            f"agent={agent.name} acts with {needs}, which its export cannot hold. In Python, use "
            "rlexp.load_agent(RUN)."
        )
    if kind == "onnx":
        return _write_onnx(policy, path, interface.width, task_json)
    if agent.normalise_observations or policy.layout.space.shape != (interface.width,):
        raise InputError(
            "format=sb3 cannot hold this agent's normalisation or pictures. Use format=onnx."
        )
    model: Any = policy.model
    if hasattr(model, "buffer_size"):
        model.buffer_size = buffer_rows(agent)  # for those who train it further
    model.save(path)
    loaded = type(model).load(path, device="cpu")
    return lambda obs: loaded.predict(obs, deterministic=True)[0]


def _write_onnx(policy: StockPolicy, path: Path, width: int, task_json: str) -> Policy:
    onnx, file = import_extra("onnx", "onnx"), io.BytesIO()
    try:
        with warnings.catch_warnings(action="ignore"):  # the tracer's notes on itself
            torch.onnx.export(
                _RowsToActions(policy).eval(),
                (torch.zeros(2, width),),
                file,  # type: ignore[arg-type]
                input_names=["obs"],
                output_names=["action"],
                dynamic_axes={"obs": {0: "batch"}, "action": {0: "batch"}},
                opset_version=_OPSET,
                dynamo=False,  # the newer exporter needs another package
            )
    except Exception as error:  # whatever a user's network does that ONNX cannot
        raise InputError(
            f"This network cannot be written as ONNX: {describe(error)[:300]}. In Python, use "
            "rlexp.load_agent(RUN)."
        ) from error
    graph = onnx.load_from_string(file.getvalue())
    onnx.helper.set_model_props(graph, {"env": task_json})
    path.write_bytes(graph.SerializeToString())
    return OnnxPolicy(path)


class _RowsToActions(torch.nn.Module):
    """`StockPolicy` in torch alone, so that it can be traced."""

    def __init__(self, policy: StockPolicy) -> None:
        super().__init__()
        self.network, self.layout = policy.model.policy, policy.layout
        self.normaliser: Any = policy.model.get_vec_normalize_env()

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        parts = {
            name: self._normalised(name, rows[:, torch.tensor(part.columns)])
            for name, part in self.layout.parts.items()
        }
        obs = parts if self.layout.is_dict else next(iter(parts.values()))
        actions, space = self.network._predict(obs, deterministic=True), self.network.action_space
        if not isinstance(space, Box):
            return actions
        low, high = torch.tensor(space.low), torch.tensor(space.high)
        if self.network.squash_output:
            return low + 0.5 * (actions + 1) * (high - low)
        return actions.maximum(low).minimum(high)

    def _normalised(self, name: str, values: torch.Tensor) -> torch.Tensor:
        statistics = getattr(self.normaliser, "obs_rms", {})
        if (
            running := statistics.get(name) if isinstance(statistics, dict) else statistics
        ) is None:
            return values
        deviation = np.sqrt(running.var + self.normaliser.epsilon)
        scaled = (values.double() - torch.tensor(running.mean)) / torch.tensor(deviation)
        return scaled.float().clamp(-self.normaliser.clip_obs, self.normaliser.clip_obs)
