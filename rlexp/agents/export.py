"""Writes a neural agent as one file that takes raw observations and gives the task's actions."""

import io
import warnings
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from rlexp.agents import sb3_names
from rlexp.agents.architecture import Architecture
from rlexp.agents.numpy_policy import LAYER_NORM_EPS, NumpyPolicy
from rlexp.core.agent import Tree
from rlexp.core.errors import InputError, import_extra
from rlexp.core.onnx_policy import OnnxPolicy
from rlexp.core.plugins import describe
from rlexp.core.task import Interface, Policy

_OPSET, _IR_VERSION = 17, 8  # old enough for runtimes from 2022 on


def write_numpy_onnx(path: Path, network: NumpyPolicy, task_json: str) -> Policy:
    """The graph mirrors `NumpyPolicy`, in double precision between float32 ends."""
    onnx = import_extra("onnx", "onnx")
    helper, types = onnx.helper, onnx.TensorProto
    nodes: list[Any] = []
    constants: list[Any] = []

    def add_node(operator: str, *arrays: np.ndarray, **attributes: float) -> None:
        names = [f"constant{len(constants) + k}" for k in range(len(arrays))]
        constants.extend(map(onnx.numpy_helper.from_array, arrays, names))
        source = nodes[-1].output[0] if nodes else "obs"
        nodes.append(
            helper.make_node(operator, [source, *names], [f"value{len(nodes)}"], **attributes)
        )

    add_node("Cast", to=types.DOUBLE)
    for layer, (weight, bias) in enumerate(zip(network.weights, network.biases, strict=True)):
        if layer > 0 and network.norms:
            add_node("LayerNormalization", *network.norms[layer - 1], epsilon=LAYER_NORM_EPS)
        if layer > 0:
            add_node(network.activation.capitalize())
        add_node("Gemm", weight, bias)
    if network.low is None or network.high is None:
        add_node("ArgMax", axis=1, keepdims=0)
        action = helper.make_tensor_value_info("action", types.INT64, ["batch"])
    else:
        if network.head == "squash":
            add_node("Tanh")
            add_node("Mul", (network.high - network.low) / 2)
            add_node("Add", (network.high + network.low) / 2)
        add_node("Max", network.low)
        add_node("Min", network.high)
        add_node("Cast", to=types.FLOAT)
        action = helper.make_tensor_value_info("action", types.FLOAT, ["batch", len(network.low)])
    nodes[-1].output[0] = "action"

    obs = helper.make_tensor_value_info("obs", types.FLOAT, ["batch", len(network.weights[0])])
    model = helper.make_model(
        helper.make_graph(nodes, "policy", [obs], [action], constants),
        producer_name="rlexp",
        ir_version=_IR_VERSION,
        opset_imports=[helper.make_opsetid("", _OPSET)],
    )
    return _save_onnx(path, model, task_json)


def write_torch_onnx(
    path: Path, module: Any, width: int, state_size: int, task_json: str
) -> Policy:
    """`module` maps raw observations and a state to the task's actions and the next state."""
    import torch

    onnx, file = import_extra("onnx", "onnx"), io.BytesIO()
    inputs, outputs = ["obs", "state"], ["action", "next_state"]
    try:
        # Torch's newer exporter needs a further package, and takes many times as long.
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                module, (torch.zeros(2, width), torch.zeros(2, state_size)),
                file,  # type: ignore[arg-type]
                input_names=inputs, output_names=outputs, opset_version=_OPSET, dynamo=False,
                dynamic_axes={name: {0: "batch"} for name in (*inputs, *outputs)},
            )  # fmt: skip
    except Exception as error:  # a user's module may hold any operation
        raise InputError(
            f"Torch cannot write this model as ONNX: {describe(error)[:300]}. Replace that "
            "operation, or use the agent through rlexp.load_agent."
        ) from error
    model = onnx.load_from_string(file.getvalue())
    if not state_size:  # drop the empty state from the graph
        model = onnx.utils.Extractor(model).extract_model(inputs[:1], outputs[:1])
    return _save_onnx(path, model, task_json)


def _save_onnx(path: Path, model: Any, task_json: str) -> Policy:
    onnx = import_extra("onnx", "onnx")
    onnx.helper.set_model_props(model, {"env": task_json})
    onnx.checker.check_model(model)
    path.write_bytes(model.SerializeToString())
    return OnnxPolicy(path)


def stock_layers(agent: Architecture) -> dict[str, Any]:
    """The `policy_kwargs` that give a stock `MlpPolicy` the agent's hidden layers."""
    from rlexp.agents.deep.networks import ACTIVATIONS

    widths: Any = list(agent.hidden)
    if critic_hidden := getattr(agent, "critic_hidden", None):
        widths = {"pi": widths, "qf": list(critic_hidden)}
    return {"net_arch": widths, "activation_fn": ACTIVATIONS[agent.activation]}


def write_sb3(
    path: Path, weights: Tree, interface: Interface, agent: Architecture, algorithm: str,
    gamma: float,
) -> Policy:  # fmt: skip
    """A stock model, critics included, that needs neither rlexp nor VecNormalize."""
    import stable_baselines3
    import torch

    refusal = InputError(
        f"format=sb3 holds plain fully connected networks, and this run of agent={agent.name} has "
        "LayerNorm, a CNN, a memory or layers of your own. Use format=onnx."
    )
    if not algorithm or "network" not in weights:
        raise refusal
    spaces: gymnasium.Env = gymnasium.Env()
    spaces.observation_space, spaces.action_space = interface.observations, interface.actions
    stock, layers = getattr(stable_baselines3, algorithm), stock_layers(agent)
    model = stock("MlpPolicy", spaces, gamma=gamma, policy_kwargs=layers, device="cpu")
    depth, inputs = len(agent.hidden), agent.inputs(interface)
    tensors = sb3_names.as_stock(sb3_names.parameters_of(weights, depth), depth)
    if tensors.keys() != model.policy.state_dict().keys():
        raise refusal

    for name in [name for name in tensors if name.endswith(".0.weight")]:  # the first layers
        bias_name = name.removesuffix("weight") + "bias"
        of_features, of_actions = np.split(tensors[name].T, [inputs.width])
        folded, tensors[bias_name] = inputs.fold_into(
            of_features, tensors[bias_name], weights["statistics"].get("obs_rms")
        )
        tensors[name] = np.vstack([folded, of_actions]).T
    try:
        model.policy.load_state_dict({name: torch.tensor(x) for name, x in tensors.items()})
    except RuntimeError as error:  # a subclass has changed their sizes
        raise refusal from error
    return save_sb3(path, model)


def save_sb3(path: Path, model: Any) -> Policy:
    model.save(path)
    loaded = type(model).load(path, device="cpu")
    return lambda obs: loaded.predict(obs, deterministic=True)[0]
