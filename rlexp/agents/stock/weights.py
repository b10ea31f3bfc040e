"""What a checkpoint keeps of a model in order to act: its networks and its normalisation."""

from typing import Any

import torch
from stable_baselines3.common.base_class import BaseAlgorithm

from rlexp.agents.stock.snapshot import capture, restore
from rlexp.core.agent import Tree
from rlexp.core.errors import InputError


def read_weights(model: BaseAlgorithm) -> Tree:
    tensors = {name: t.detach().cpu().numpy().copy() for name, t in _tensors(model).items()}
    return {"tensors": tensors, "statistics": capture(_statistics(model))}


def write_weights(model: BaseAlgorithm, weights: Tree) -> None:
    saved = weights["tensors"]
    for name, tensor in _tensors(model).items():
        if name == "log_ent_coef" and name not in saved:  # the saved run had a fixed one
            continue
        if name not in saved or saved[name].shape != tensor.shape:
            raise InputError(
                f"The saved weights have no {name} of shape {tuple(tensor.shape)}. The code of "
                f"{type(model).__name__} or its policy has changed: restore it, or train again."
            )
        tensor.detach().copy_(torch.tensor(saved[name]))
    present, statistics = _statistics(model), weights["statistics"]["dict"]
    restore(present, {"dict": [pair for pair in statistics if pair[0] in present]})


def _tensors(model: BaseAlgorithm) -> dict[str, torch.Tensor]:
    """The policy's, then those of any network or learnt tensor that the algorithm adds."""
    tensors: dict[str, torch.Tensor] = {}
    in_policy = set(model.policy.modules())
    for name, value in vars(model).items():
        if isinstance(value, torch.nn.Module) and (name == "policy" or value not in in_policy):
            tensors |= value.state_dict(prefix=f"{name}.")
        elif isinstance(value, torch.Tensor) and (value.requires_grad or name == "weights"):
            tensors[name] = value  # `weights` is the vector that ARS searches around
    return tensors


def _statistics(model: BaseAlgorithm) -> dict[str, Any]:
    normaliser = model.get_vec_normalize_env()
    attributes = vars(normaliser) if normaliser else {}
    return {name: attributes[name] for name in ("obs_rms", "ret_rms") if name in attributes}
