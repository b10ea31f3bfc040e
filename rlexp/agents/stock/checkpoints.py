"""Saves any model as arrays and JSON, where Stable-Baselines3 would pickle it.

Its weights are the networks and the normalisation, and `capture` takes its whole state.
`restore` fills a model that was built afresh from the same config. It creates only containers,
arrays and random generators, so no checkpoint can name code to run.
"""

import inspect
import random
import warnings
from collections import deque
from enum import Enum
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.buffers import BaseBuffer
from stable_baselines3.common.callbacks import BaseCallback

from rlexp.agents.stock.adapter import Adapter
from rlexp.core.agent import Tree
from rlexp.core.errors import InputError

# The task saves itself, and a distribution is made anew from each batch.
_LEFT_ALONE = (Adapter, BaseCallback, torch.distributions.Distribution, Enum)
_CODE = (type, ModuleType, partial)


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


def optimisers(model: BaseAlgorithm) -> dict[str, torch.optim.Optimizer]:
    """Those of the algorithm, and of any module of its policy."""
    owners = [("", model), *model.policy.named_modules(prefix="policy")]
    return {
        f"{place}.{name}": value
        for place, owner in owners
        for name, value in vars(owner).items()
        if isinstance(value, torch.optim.Optimizer)
    }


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


def capture(value: Any, seen: set[int] | None = None) -> Tree | None:
    """A node that says what kind of value it holds, or None for one with no state to keep."""
    seen = set() if seen is None else seen
    match value:
        case np.ndarray() | np.generic() if not value.dtype.hasobject:
            return {"array" if isinstance(value, np.ndarray) else "scalar": np.asarray(value)}
        case _ if isinstance(value, _LEFT_ALONE + _CODE) or inspect.isroutine(value):
            return None
        case None | bool() | int() | float() | str():
            return {"value": value}
        case torch.Tensor():
            return {"tensor": value.detach().cpu().numpy()}
        case list() | tuple() | deque():
            kind = "tuple" if isinstance(value, tuple) else "list"
            return {kind: [capture(item, seen) for item in value]}
        case dict():
            keys = [key for key in value if isinstance(key, str | int)]
            return {"dict": [[key, capture(value[key], seen)] for key in keys]}
        case np.random.Generator():
            return {"numpy_generator": capture(value.bit_generator.state)}
        case random.Random():
            return {"python_generator": capture(value.getstate())}
        case np.random.RandomState() | torch.Generator():
            return {"random_state": capture(value.get_state())}
    if id(value) in seen or not hasattr(value, "__dict__"):
        return None
    seen.add(id(value))
    if isinstance(value, torch.optim.Optimizer):
        return {"optimizer": capture(value.state_dict())}
    filled = _filled_rows(value) if isinstance(value, BaseBuffer) else {}
    rest = {name: item for name, item in vars(value).items() if name not in filled}
    return {"object": {"attributes": capture(rest, seen), "filled_rows": filled}}


def _filled_rows(buffer: BaseBuffer) -> dict[str, Any]:
    """A buffer's arrays without their unfilled rows, which may be gigabytes."""
    end = buffer.buffer_size if buffer.full else buffer.pos + 1

    def trimmed(array: Any) -> Any:
        if isinstance(array, dict):
            parts = {key: trimmed(part) for key, part in array.items()}
            return parts if all(part is not None for part in parts.values()) else None
        if not isinstance(array, np.ndarray) or array.shape[:1] != (buffer.buffer_size,):
            return None
        return None if array.dtype.hasobject or array[end:].any() else array[:end]

    return {k: rows for k, array in vars(buffer).items() if (rows := trimmed(array)) is not None}


def restore(current: Any, node: Tree | None) -> Any:
    """The value that `node` holds. Objects, lists, dictionaries and tensors change in place."""
    if node is None:
        return current
    [(kind, saved)] = node.items()
    match kind:
        case "value":
            return saved
        case "array":
            return saved.copy()
        case "scalar":
            return saved[()]
        case "tensor":
            return _restore_tensor(current, torch.tensor(saved))
        case "list" | "tuple":
            return _restore_items(current, saved, list if kind == "list" else tuple)
        case "dict":
            current = current if isinstance(current, dict) else {}
            for key, item in saved:
                if item is not None:
                    current[key] = restore(current.get(key), item)
        case "numpy_generator":
            current = current or np.random.default_rng()
            current.bit_generator.state = restore(None, saved)
        case _ if current is None:
            warnings.warn(
                "The algorithm made an object during training, whose state cannot be restored. "
                "Make it in __init__ or _setup_model.",
                stacklevel=1,
            )
        case "python_generator":
            current.setstate(restore(None, saved))
        case "random_state":
            current.set_state(restore(None, saved))
        case "optimizer":
            current.load_state_dict(restore(None, saved))
        case "object":
            restore(vars(current), saved["attributes"])
            _fill_rows(vars(current), saved["filled_rows"])
    return current


def _restore_tensor(current: Any, saved: torch.Tensor) -> torch.Tensor:
    if not isinstance(current, torch.Tensor):
        return saved
    if not (current.is_leaf and current.is_contiguous() and current.shape == saved.shape):
        return saved.to(current.device)
    current.detach().copy_(saved)  # optimisers and target updates hold this very tensor
    return current


def _restore_items(current: Any, saved: list[Tree | None], kind: type) -> Any:
    if not isinstance(current, list | tuple | deque):
        current = kind()
    olds = list(current) if len(current) == len(saved) else [None] * len(saved)
    items = [restore(old, item) for old, item in zip(olds, saved, strict=True)]
    if isinstance(current, tuple):
        return getattr(current, "_make", type(current))(items)
    current.clear()
    current.extend(items)
    return current


def _fill_rows(arrays: dict[str, Any], filled: dict[str, Any]) -> None:
    for name, rows in filled.items():
        if isinstance(rows, dict):
            _fill_rows(arrays[name], rows)
        else:
            arrays[name][: len(rows)] = rows
