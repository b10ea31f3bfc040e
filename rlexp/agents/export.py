"""Writes a neural agent as one file that takes raw observations and gives the task's actions."""

from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from rlexp.agents.network import Network
from rlexp.agents.neural import NeuralAgent
from rlexp.core.agent import Tree
from rlexp.core.errors import import_extra
from rlexp.core.onnx_policy import OnnxPolicy
from rlexp.core.task import Interface, Policy

_OPSET, _IR_VERSION = 17, 8  # old enough for runtimes from 2022 on


def write_onnx(path: Path, weights: Tree, task_json: str) -> Policy:
    """The graph mirrors `Network`, in double precision between float32 ends."""
    onnx = import_extra("onnx", "onnx")
    helper, types = onnx.helper, onnx.TensorProto
    network = Network(**weights["network"])
    nodes: list[Any] = []
    constants: list[Any] = []

    def then(operator: str, *arrays: np.ndarray, **attributes: int) -> None:
        names = [f"constant{len(constants) + k}" for k in range(len(arrays))]
        constants.extend(map(onnx.numpy_helper.from_array, arrays, names))
        source = nodes[-1].output[0] if nodes else "obs"
        nodes.append(
            helper.make_node(operator, [source, *names], [f"value{len(nodes)}"], **attributes)
        )

    then("Cast", to=types.DOUBLE)
    for layer, (weight, bias) in enumerate(zip(network.weights, network.biases, strict=True)):
        if layer > 0:
            then(network.activation.capitalize())
        then("Gemm", weight, bias)
    if network.low is None or network.high is None:
        then("ArgMax", axis=1, keepdims=0)
        action = helper.make_tensor_value_info("action", types.INT64, ["batch"])
    else:
        if network.head == "squash":
            then("Tanh")
            then("Mul", (network.high - network.low) / 2)
            then("Add", (network.high + network.low) / 2)
        then("Max", network.low)
        then("Min", network.high)
        then("Cast", to=types.FLOAT)
        action = helper.make_tensor_value_info("action", types.FLOAT, ["batch", len(network.low)])
    nodes[-1].output[0] = "action"

    obs = helper.make_tensor_value_info("obs", types.FLOAT, ["batch", len(network.weights[0])])
    model = helper.make_model(
        helper.make_graph(nodes, "policy", [obs], [action], constants),
        producer_name="rlexp",
        ir_version=_IR_VERSION,
        opset_imports=[helper.make_opsetid("", _OPSET)],
    )
    helper.set_model_props(model, {"env": task_json})
    onnx.checker.check_model(model)
    path.write_bytes(model.SerializeToString())
    return OnnxPolicy(path)


def write_sb3(path: Path, weights: Tree, interface: Interface, agent: NeuralAgent) -> Policy:
    """A stock model, critics included, that needs neither rlexp nor VecNormalize."""
    import stable_baselines3
    import torch

    from rlexp.agents.sb3.learner import ACTIVATIONS, on_raw_observations

    spaces: gymnasium.Env = gymnasium.Env()
    spaces.observation_space, spaces.action_space = interface.observations, interface.actions
    stock = getattr(stable_baselines3, agent.stock_model)
    layers = {"net_arch": agent.net_arch(), "activation_fn": ACTIVATIONS[agent.activation]}
    model = stock("MlpPolicy", spaces, gamma=agent.gamma, policy_kwargs=layers, device="cpu")

    tensors, columns = dict(weights["tensors"]), interface.columns(agent.features)
    running = weights["statistics"].get("obs_rms")
    for name in [name for name in tensors if name.endswith(".0.weight")]:  # the first layers
        bias_name = name.removesuffix("weight") + "bias"
        of_features, of_actions = np.split(tensors[name].T, [len(columns)])
        folded, tensors[bias_name] = on_raw_observations(
            of_features, tensors[bias_name], running, columns, interface.width
        )
        tensors[name] = np.vstack([folded, of_actions]).T
    model.policy.load_state_dict({name: torch.tensor(array) for name, array in tensors.items()})
    with path.open("wb") as file:
        model.save(file)
    with path.open("rb") as file:
        loaded = stock.load(file, device="cpu")
    return lambda obs: loaded.predict(obs, deterministic=True)[0]
