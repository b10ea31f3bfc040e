"""Writes a stock model as one file that takes raw observations and gives the task's actions."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rlexp.agents.deep.trained_policy import in_task_units
from rlexp.agents.onnx_export import write_torch
from rlexp.agents.sb3_export import check_sb3_actions, save_sb3
from rlexp.agents.stock.builder import buffer_rows
from rlexp.agents.stock.policy import StockPolicy
from rlexp.agents.stock.settings import StockSettings
from rlexp.core.agent import Tree
from rlexp.core.errors import InputError
from rlexp.core.task import Interface, Policy


def write(
    agent: StockSettings, kind: str, path: Path, weights: Tree, interface: Interface, task_json: str
) -> Policy:
    policy = StockPolicy(agent, weights, interface)
    if policy.state_size or policy.layout.mask_columns:
        needs = "memory" if policy.state_size else "action masks"
        raise InputError(
            f"agent={agent.name} acts with {needs}, which its export cannot hold. In Python, use "
            "rlexp.load_agent(RUN)."
        )
    if kind == "onnx":
        return write_torch(path, _StockActor(policy).eval(), interface, 0, task_json)
    check_sb3_actions(interface)
    is_scaled = agent.normalise_observations or policy.adapter.rescales
    if is_scaled or policy.layout.space.shape != (interface.width,):
        raise InputError(
            "format=sb3 cannot hold this agent's normalisation or pictures. Use format=onnx."
        )
    model: Any = policy.model
    if hasattr(model, "buffer_size"):
        model.buffer_size = buffer_rows(agent)  # for those who train it further
    return save_sb3(path, model)


class _StockActor(torch.nn.Module):
    """`StockPolicy` in torch alone, so that it can be traced."""

    def __init__(self, policy: StockPolicy) -> None:
        super().__init__()
        self.network, self.layout = policy.model.policy, policy.layout
        self.actions, self.rescales = policy.adapter.env.interface.actions, policy.adapter.rescales
        self.normaliser: Any = policy.model.get_vec_normalize_env()

    def forward(self, rows: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        parts = {
            name: self._normalised(name, rows[:, torch.tensor(part.columns)])
            for name, part in self.layout.parts.items()
        }
        obs = parts if self.layout.is_dict else next(iter(parts.values()))
        actions = self.network._predict(obs, deterministic=True)
        is_squashed = self.network.squash_output or self.rescales
        return in_task_units(actions, self.actions, is_squashed=is_squashed), state

    def _normalised(self, name: str, values: Tensor) -> Tensor:
        statistics = getattr(self.normaliser, "obs_rms", {})
        running = statistics.get(name) if isinstance(statistics, dict) else statistics
        if running is None:
            return values
        deviation = np.sqrt(running.var + self.normaliser.epsilon)
        scaled = (values.double() - torch.tensor(running.mean)) / torch.tensor(deviation)
        return scaled.float().clamp(-self.normaliser.clip_obs, self.normaliser.clip_obs)
