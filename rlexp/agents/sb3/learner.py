"""What the three models share: construction, the training loop's step, and checkpoints."""

import math
from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
import torch
from gymnasium.spaces import Box

from rlexp.agents.neural import NeuralAgent
from rlexp.agents.sb3.adapter import Adapter, Step
from rlexp.agents.sb3.backprop import FlatAdam
from rlexp.agents.sb3.normaliser import VARIANCE_FLOOR, Normaliser
from rlexp.agents.sb3.threads import learning
from rlexp.core.agent import Learner, Tree
from rlexp.core.batched import BatchedEnv
from rlexp.core.errors import NotFiniteError
from rlexp.core.streams import stream_key

ACTIVATIONS = {"relu": torch.nn.ReLU, "tanh": torch.nn.Tanh}
_GPU_FROM_MULTIPLIES = 50_000_000


class Lean:
    """Mixed into a Stable-Baselines3 model. Its attributes are set by its learner."""

    settings: Any
    optimisers: dict[str, FlatAdam]
    lr: float
    losses: dict[str, torch.Tensor]
    device: torch.device
    _last_obs: Any

    def observed(self) -> torch.Tensor:
        return torch.from_numpy(self._last_obs).to(self.device)


class Sb3Learner(Learner):
    head: ClassVar[str]  # how continuous actions come from the network's outputs

    def __init__(
        self, settings: NeuralAgent, env: BatchedEnv, seed: int, total_steps: int, device: str
    ) -> None:
        torch.set_num_threads(1)  # results depend on the thread count; sweeps use the other cores
        self.settings: Any = settings
        self.env, self.total_steps = env, total_steps
        self.adapter = Adapter(env, settings.features, settings.reward_scale)
        self.normaliser = Normaliser(
            (env.num_envs, len(self.adapter.columns)),
            settings.gamma,
            observations=settings.normalise_observations,
            rewards=settings.normalise_rewards,
        )
        widths = (len(self.adapter.columns), *settings.hidden)
        self.multiplies = settings.batch_size * np.dot(widths[:-1], widths[1:])  # a forward pass's
        if device == "auto":
            gains = self.multiplies >= _GPU_FROM_MULTIPLIES and torch.cuda.is_available()
            device = "cuda" if gains else "cpu"
        self.model = self._build(
            policy="MlpPolicy",
            env=self.adapter,
            gamma=settings.gamma,
            seed=stream_key("learner", seed) % 2**32,
            device=device,
            policy_kwargs={
                "net_arch": settings.net_arch(),
                "activation_fn": ACTIVATIONS[settings.activation],
                # FlatAdam takes their place, and torch.optim takes a second to import.
                "optimizer_class": lambda *_, **__: None,
            },
        )
        self.model.settings, self.model.losses = settings, {}
        self.model.prepare()
        self.model._total_timesteps = total_steps
        if settings.normalise_observations:
            self.normaliser.moments["obs_rms"].update(self.adapter.reset())
        self._look()

    @abstractmethod
    def _build(self, **common: Any) -> Any: ...

    @abstractmethod
    def _collect_and_train(self, vector_steps_left: int) -> None: ...

    def advance(self) -> None:
        done = self.env.steps / self.total_steps
        self.model.lr = self.settings.lr * (1 + done * (self.settings.lr_final_share - 1))
        with learning():
            self._collect_and_train(-((self.env.steps - self.total_steps) // self.env.num_envs))

    def _play(self, actions: np.ndarray) -> Step:
        """Step every environment, and show the model the result."""
        model, step = self.model, self.adapter.play(actions)
        self.normaliser.update(step.obs, step.rewards, step.ended)
        model._last_obs = self.normaliser.observations(step.obs)
        model.num_timesteps = self.env.steps
        model._episode_num += int(np.count_nonzero(step.ended))
        return step

    def _look(self) -> None:
        self.model._last_obs = self.normaliser.observations(self.adapter.reset())

    def statistics(self) -> dict[str, float]:
        self._check_finite()
        return {"lr": self.model.lr} | {k: float(v.mean()) for k, v in self.model.losses.items()}

    def weights(self) -> Tree:
        self._check_finite()
        tensors = self.model.policy.state_dict()
        statistics = {name: moments.state() for name, moments in self.normaliser.moments.items()}
        return {
            "network": self._network(statistics.get("obs_rms")),
            "tensors": {name: tensor.cpu().numpy().copy() for name, tensor in tensors.items()},
            "statistics": statistics,
        }

    def load_weights(self, weights: Tree) -> None:
        tensors = {name: torch.from_numpy(array) for name, array in weights["tensors"].items()}
        self.model.policy.load_state_dict(tensors)
        for name in self.normaliser.moments.keys() & weights["statistics"].keys():
            self.normaliser.moments[name].load_state(weights["statistics"][name])
        self._look()

    def state(self) -> Tree:
        model, on_gpu = self.model, self.model.device.type == "cuda"
        return {
            "optimisers": {name: adam.state() for name, adam in model.optimisers.items()},
            "counters": {k: getattr(model, k) for k in ("_n_updates", "_episode_num")},
            "returns": self.normaliser.returns,
            "numpy_stream": np.random.get_state(legacy=False),
            "torch_stream": torch.get_rng_state().numpy(),
            "cuda_stream": torch.cuda.get_rng_state().numpy() if on_gpu else None,
        }

    def load_state(self, state: Tree) -> None:
        model = self.model
        for name, adam in model.optimisers.items():
            adam.load_state(state["optimisers"][name])
        vars(model).update(state["counters"], num_timesteps=self.env.steps)
        self.normaliser.returns[:] = state["returns"]
        self._look()
        np.random.set_state(state["numpy_stream"])
        torch.set_rng_state(torch.from_numpy(state["torch_stream"]))
        if state["cuda_stream"] is not None and model.device.type == "cuda":
            torch.cuda.set_rng_state(torch.from_numpy(state["cuda_stream"]))

    def _network(self, running: Tree | None) -> Tree:
        """The acting layers, as `agents.network.Network` takes them."""
        linears = self.model.acting_layers()
        weights = [
            np.array(layer.weight.numpy(force=True).T, float, order="C") for layer in linears
        ]
        biases = [np.array(layer.bias.numpy(force=True), float) for layer in linears]
        weights[0], biases[0] = on_raw_observations(
            weights[0], biases[0], running, self.adapter.columns, self.env.interface.width
        )
        network = {"weights": weights, "biases": biases, "activation": self.settings.activation}
        actions = self.env.interface.actions
        if isinstance(actions, Box):
            bounds = {"low": actions.low.astype(float), "high": actions.high.astype(float)}
            return network | bounds | {"head": self.head}
        return network | {"head": "argmax"}

    def _check_finite(self) -> None:
        for name, adam in self.model.optimisers.items():
            if not math.isfinite(adam.values.sum()):
                raise NotFiniteError(
                    f"The {name} of agent={self.settings.name} became NaN or infinite by step "
                    f"{self.env.steps:,}. Lower agent.lr or agent.reward_scale."
                )


def on_raw_observations(
    weight: np.ndarray, bias: np.ndarray, running: Tree | None, columns: np.ndarray, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """Fold normalisation and the choice of features into a first layer of (inputs, outputs)."""
    if running is not None:
        weight = weight / np.sqrt(running["var"] + VARIANCE_FLOOR)[:, None]
        bias = bias - (running["mean"][:, None] * weight).sum(axis=0)
    widened = np.zeros((width, weight.shape[1]))
    np.add.at(widened, columns, weight)
    return widened, bias
