"""Writes a policy as an ONNX file that takes raw observations and gives the task's own actions."""

import io
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.spaces import flatdim

from rlexp.agents.numpy_policy import LAYER_NORM_EPS, NumpyPolicy
from rlexp.core.actions import BoxPart, JointPart, ScoredPart, nest
from rlexp.core.errors import InputError, import_extra
from rlexp.core.onnx_policy import OnnxPolicy
from rlexp.core.plugins import describe
from rlexp.core.task import MASK, Interface, Policy

_OPSET, _IR_VERSION = 17, 8  # old enough for runtimes from 2022 on
_ROWS, _PLAIN_ACTION = "rows", "plain_action"  # the policy's own input and output
_MASKED_DROP = np.array(1e30, np.float32)


class _Graph:
    """Computes in single precision, since some runtimes, such as OpenCV's, misread doubles."""

    def __init__(self, interface: Interface) -> None:
        self.onnx, self.interface = import_extra("onnx", "onnx"), interface
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.inputs: list[Any] = []
        self.outputs: list[Any] = []
        self.observed = interface.columns([f.name for f in interface.features if f.kind != "mask"])

    def add(self, operator: str, *inputs: str | np.ndarray, name: str = "", **options: Any) -> str:
        """Appends a node, and returns the name of its output."""
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        name = name or f"rlexp_value{len(self.nodes)}"
        self.nodes.append(self.onnx.helper.make_node(operator, names, [name], **options))
        return name

    def add_inputs(self) -> None:
        """Makes the policy's rows of `obs`, and of the mask if the task has one."""
        self.inputs.append(self._declared("obs", np.float32, [len(self.observed)]))
        if not (mask := self.interface.mask_columns):
            self.add("Identity", "obs", name=_ROWS)
            return
        self.inputs.append(self._declared(MASK, np.float32, [mask.stop - mask.start]))
        order = np.zeros(self.interface.width, np.int64)  # no policy reads an earlier frame's mask
        order[self.observed] = np.arange(len(self.observed))
        order[mask] = len(self.observed) + np.arange(mask.stop - mask.start)
        self.add("Gather", self.add("Concat", "obs", MASK, axis=1), order, axis=1, name=_ROWS)

    def add_outputs(self) -> None:
        """One for each part of the task's own actions."""
        for name, part in self.interface.action_adapter.parts.items():
            value, dtype = self._native(part)
            self.add("Identity", value, name=name)
            self.outputs.append(self._declared(name, dtype, part.space.shape or ()))

    def save(self, path: Path, task_json: str) -> Policy:
        helper = self.onnx.helper
        model = helper.make_model(
            helper.make_graph(self.nodes, "policy", self.inputs, self.outputs, self.constants),
            producer_name="rlexp",
            ir_version=_IR_VERSION,
            opset_imports=[helper.make_opsetid("", _OPSET)],
        )
        helper.set_model_props(model, {"env": task_json})
        self.onnx.checker.check_model(model)
        path.write_bytes(model.SerializeToString())
        return _FromRows(path, self.interface, self.observed)

    def _native(self, part: BoxPart | JointPart | ScoredPart) -> tuple[str, Any]:
        """As the part's own `native` does it."""
        dtype: Any = part.space.dtype
        if isinstance(part, JointPart):
            is_plain = np.array_equal(part.table, np.arange(len(part.table)))
            table = part.table.astype(np.int64)
            value = _PLAIN_ACTION if is_plain else self.add("Gather", table, _PLAIN_ACTION)
            return (value if dtype == np.int64 else self._cast(value, dtype)), dtype
        value = _PLAIN_ACTION
        if not np.array_equal(part.columns, np.arange(flatdim(self.interface.actions))):
            value = self.add("Gather", value, np.asarray(part.columns, np.int64), axis=1)
        if isinstance(part, ScoredPart):
            best = self.add("ArgMax", value, axis=part.columns.ndim, keepdims=0)
            return self._cast(self.add("Add", best, part.start), dtype), dtype
        if part.offset.any():
            value = self.add("Add", self._cast(value, np.float64), part.offset)
            value = self.clipped(value, *np.array([part.space.low, part.space.high], float))
        elif dtype in (np.float32, np.float64):  # a space of doubles holds singles too
            return value, np.float32
        return self._cast(value if dtype.kind == "f" else self.add("Round", value), dtype), dtype

    def clipped(self, value: str, low: np.ndarray, high: np.ndarray, name: str = "") -> str:
        return self.add("Min", self.add("Max", value, low), high, name=name)

    def _cast(self, value: str, dtype: Any) -> str:
        return self.add("Cast", value, to=self._tensor_type(dtype))

    def _tensor_type(self, dtype: Any) -> int:
        return self.onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))

    def _constant(self, array: np.ndarray) -> str:
        name = f"rlexp_constant{len(self.constants)}"
        self.constants.append(self.onnx.numpy_helper.from_array(np.asarray(array), name))
        return name

    def _declared(self, name: str, dtype: Any, shape: Any) -> Any:
        axes = ["batch", *map(int, shape)]
        return self.onnx.helper.make_tensor_value_info(name, self._tensor_type(dtype), axes)


class _FromRows(OnnxPolicy):
    """The file as a policy over rlexp's own rows, to compare it with the agent."""

    def __init__(self, path: Path, interface: Interface, observed: np.ndarray) -> None:
        super().__init__(path)
        self.interface, self.observed = interface, observed

    def step(self, obs: np.ndarray, state: np.ndarray) -> tuple[Any, np.ndarray]:
        mask, adapter = self.interface.mask_columns, self.interface.action_adapter
        outputs = self.run(obs[:, self.observed], state, {MASK: obs[:, mask]} if mask else {})
        actions = nest(adapter.space, (outputs[name] for name in adapter.parts))
        return actions, outputs.get("next_state", state)


def write_numpy(
    path: Path, network: NumpyPolicy, typical_obs: np.ndarray, interface: Interface, task_json: str
) -> Policy:
    """The graph mirrors `NumpyPolicy`. It first subtracts `typical_obs`, to keep the precision."""

    def singles(*arrays: np.ndarray) -> list[np.ndarray]:
        return [array.astype(np.float32) for array in arrays]

    graph, [centre] = _Graph(interface), singles(typical_obs)
    graph.add_inputs()
    value = graph.add("Sub", _ROWS, centre)
    biases = [network.biases[0] + centre @ network.weights[0], *network.biases[1:]]
    for layer, (weight, bias) in enumerate(zip(network.weights, biases, strict=True)):
        if layer > 0 and network.norms:
            norm = singles(*network.norms[layer - 1])
            value = graph.add("LayerNormalization", value, *norm, epsilon=LAYER_NORM_EPS)
        if layer > 0:
            value = graph.add(network.activation.capitalize(), value)
        value = graph.add("Gemm", value, *singles(weight, bias))
    if network.low is None or network.high is None:
        if interface.mask_columns:
            drops = graph.add("Mul", graph.add("Sub", MASK, np.ones((), np.float32)), _MASKED_DROP)
            value = graph.add("Add", value, drops)
        graph.add("ArgMax", value, axis=1, keepdims=0, name=_PLAIN_ACTION)
    else:
        if network.head == "squash":
            low, high = network.low, network.high
            half_range, middle = singles((high - low) / 2, (high + low) / 2)
            value = graph.add("Add", graph.add("Mul", graph.add("Tanh", value), half_range), middle)
        bounds: Any = interface.actions
        graph.clipped(value, bounds.low, bounds.high, _PLAIN_ACTION)
    graph.add_outputs()
    return graph.save(path, task_json)


def write_torch(
    path: Path, module: Any, interface: Interface, state_size: int, task_json: str
) -> Policy:
    """`module` maps rows of raw observations and a state to plain actions and the next state."""
    import torch

    graph, file = _Graph(interface), io.BytesIO()
    inputs, outputs = [_ROWS, "state"], [_PLAIN_ACTION, "next_state"]
    try:
        # Torch's newer exporter needs a further package, and takes many times as long.
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                module, (torch.zeros(2, interface.width), torch.zeros(2, state_size)),
                file,  # type: ignore[arg-type]
                input_names=inputs, output_names=outputs, opset_version=_OPSET, dynamo=False,
                dynamic_axes={name: {0: "batch"} for name in (*inputs, *outputs)},
            )  # fmt: skip
    except Exception as error:  # a user's module may hold any operation
        raise InputError(
            f"Torch cannot write this model as ONNX: {describe(error)[:300]}. Replace that "
            "operation, or use the agent through rlexp.load_agent."
        ) from error
    model = graph.onnx.load_from_string(file.getvalue())
    if not state_size:  # drop the empty state from the graph
        model = graph.onnx.utils.Extractor(model).extract_model(inputs[:1], outputs[:1])
    graph.add_inputs()
    graph.nodes += model.graph.node
    graph.constants += model.graph.initializer
    graph.add_outputs()
    graph.inputs += model.graph.input[1:]
    graph.outputs += model.graph.output[1:]
    return graph.save(path, task_json)
