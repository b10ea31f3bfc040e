"""What the three models share: construction, the training loop's step, and checkpoints."""

import math
from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
import torch
from gymnasium.spaces import Box
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv, VecNormalize

from rlexp.agents.neural import NeuralAgent
from rlexp.agents.sb3.adapter import Adapter
from rlexp.agents.sb3.backprop import FlatAdam
from rlexp.core.agent import Learner, Tree
from rlexp.core.batched import BatchedEnv
from rlexp.core.errors import NotFiniteError
from rlexp.core.streams import stream_key

ACTIVATIONS = {"relu": torch.nn.ReLU, "tanh": torch.nn.Tanh}
_VARIANCE_FLOOR = 1e-6
_GPU_FROM_MULTIPLIES = 50_000_000  # per forward pass of a batch


class Lean:
    """Mixed into a Stable-Baselines3 model. Its attributes are set by its learner."""

    settings: Any
    optimisers: dict[str, FlatAdam]
    lr: float
    losses: dict[str, torch.Tensor]

    def _update_info_buffer(self, infos: Any, dones: Any = None) -> None:
        """The task tallies episodes itself."""


class Sb3Learner(Learner):
    head: ClassVar[str]  # how continuous actions come from the network's outputs

    def __init__(
        self, settings: NeuralAgent, env: BatchedEnv, seed: int, total_steps: int, device: str
    ) -> None:
        torch.set_num_threads(1)  # results depend on the thread count; sweeps use the other cores
        self.settings: Any = settings
        self.env, self.total_steps = env, total_steps
        self.adapter = Adapter(env, settings.features, settings.reward_scale)
        self.normaliser = _normaliser(self.adapter, settings)
        self.model = self._build(
            policy="MlpPolicy",
            env=self.normaliser or self.adapter,
            gamma=settings.gamma,
            seed=stream_key("learner", seed) % 2**32,
            device=self._pick_device(device),
            policy_kwargs={
                "net_arch": settings.net_arch(),
                "activation_fn": ACTIVATIONS[settings.activation],
                # FlatAdam takes their place, and torch.optim takes a second to import.
                "optimizer_class": lambda *_, **__: None,
            },
        )
        self.model.settings, self.model.losses = settings, {}
        self.model.prepare()
        # No layer has a training mode, and switching it visits them all at every step.
        self.model.policy.set_training_mode = lambda mode: None
        self.model.set_logger(Logger(None, []))
        _, self.callback = self.model._setup_learn(total_steps)

    @abstractmethod
    def _build(self, **common: Any) -> Any: ...

    @abstractmethod
    def _collect_and_train(self, vector_steps_left: int) -> None: ...

    def advance(self) -> None:
        done = self.env.steps / self.total_steps
        self.model.lr = self.settings.lr * (1 + done * (self.settings.lr_final_share - 1))
        torch.set_flush_denormal(True)  # the moments of a dead unit decay into slow arithmetic
        try:
            with torch.no_grad():
                self._collect_and_train(-((self.env.steps - self.total_steps) // self.env.num_envs))
        finally:
            torch.set_flush_denormal(False)

    def statistics(self) -> dict[str, float]:
        self._check_finite()
        return {"lr": self.model.lr} | {k: float(v.mean()) for k, v in self.model.losses.items()}

    def weights(self) -> Tree:
        self._check_finite()
        tensors = self.model.policy.state_dict()
        return {
            "network": self._network(),
            "tensors": {name: tensor.cpu().numpy().copy() for name, tensor in tensors.items()},
            "statistics": {name: dict(vars(rms)) for name, rms in self._statistics().items()},
        }

    def load_weights(self, weights: Tree) -> None:
        tensors = {name: torch.from_numpy(array) for name, array in weights["tensors"].items()}
        self.model.policy.load_state_dict(tensors)
        for name, running in self._statistics().items():
            vars(running).update(weights["statistics"].get(name, {}))
        if self.normaliser is not None:
            self.model._last_obs = self.normaliser.normalize_obs(self.adapter.reset())

    def state(self) -> Tree:
        model, on_gpu = self.model, self.model.device.type == "cuda"
        return {
            "optimisers": {name: adam.state() for name, adam in model.optimisers.items()},
            "counters": {k: getattr(model, k) for k in ("_n_updates", "_episode_num")},
            "episode_starts": model._last_episode_starts,
            "returns": self.normaliser and self.normaliser.returns,
            "numpy_stream": np.random.get_state(legacy=False),
            "torch_stream": torch.get_rng_state().numpy(),
            "cuda_stream": torch.cuda.get_rng_state().numpy() if on_gpu else None,
        }

    def load_state(self, state: Tree) -> None:
        model = self.model
        for name, adam in model.optimisers.items():
            adam.load_state(state["optimisers"][name])
        vars(model).update(state["counters"], num_timesteps=self.env.steps)
        model._last_episode_starts = state["episode_starts"]
        model._last_obs = model._last_original_obs = self.adapter.reset()
        if self.normaliser is not None:
            self.normaliser.returns = state["returns"]
            model._last_obs = self.normaliser.normalize_obs(model._last_obs)
        np.random.set_state(state["numpy_stream"])
        torch.set_rng_state(torch.from_numpy(state["torch_stream"]))
        if state["cuda_stream"] is not None and model.device.type == "cuda":
            torch.cuda.set_rng_state(torch.from_numpy(state["cuda_stream"]))

    def _pick_device(self, device: str) -> str:
        if device != "auto":
            return device
        widths = (self.env.interface.width, *self.settings.hidden)
        multiplies = self.settings.batch_size * np.dot(widths[:-1], widths[1:])
        return "cuda" if multiplies >= _GPU_FROM_MULTIPLIES and torch.cuda.is_available() else "cpu"

    def _statistics(self) -> dict[str, Any]:
        if self.normaliser is None:
            return {}
        names = ("obs_rms", "ret_rms") if self.normaliser.norm_obs else ("ret_rms",)
        return {name: getattr(self.normaliser, name) for name in names}

    def _network(self) -> Tree:
        """The acting layers, as `agents.network.Network` takes them."""
        linears = self.model.acting_layers()
        weights = [
            np.array(layer.weight.numpy(force=True).T, float, order="C") for layer in linears
        ]
        biases = [np.array(layer.bias.numpy(force=True), float) for layer in linears]
        weights[0], biases[0] = on_raw_observations(
            weights[0], biases[0], self._statistics_of_inputs(), self.adapter.columns,
            self.env.interface.width,
        )  # fmt: skip
        network = {"weights": weights, "biases": biases, "activation": self.settings.activation}
        actions = self.env.interface.actions
        if isinstance(actions, Box):
            bounds = {"low": actions.low.astype(float), "high": actions.high.astype(float)}
            return network | bounds | {"head": self.head}
        return network | {"head": "argmax"}

    def _statistics_of_inputs(self) -> Tree | None:
        running = self._statistics().get("obs_rms")
        return running and vars(running)

    def _check_finite(self) -> None:
        for name, adam in self.model.optimisers.items():
            if not math.isfinite(adam.values.sum()):
                raise NotFiniteError(
                    f"The {name} of agent={self.settings.name} became NaN or infinite by step "
                    f"{self.env.steps:,}. Lower agent.lr or agent.reward_scale."
                )


def on_raw_observations(
    weight: np.ndarray, bias: np.ndarray, running: Tree | None, columns: Any, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """Fold normalisation and the choice of features into a first layer of (inputs, outputs)."""
    if running is not None:
        weight = weight / np.sqrt(running["var"] + _VARIANCE_FLOOR)[:, None]
        bias = bias - (running["mean"][:, None] * weight).sum(axis=0)
    widened = np.zeros((width, weight.shape[1]))
    np.add.at(widened, columns, weight)
    return widened, bias


def _normaliser(env: VecEnv, settings: NeuralAgent) -> VecNormalize | None:
    if not (settings.normalise_observations or settings.normalise_rewards):
        return None
    return VecNormalize(
        env,
        norm_obs=settings.normalise_observations,
        norm_reward=settings.normalise_rewards,
        clip_obs=np.inf,  # so that it is affine, and folds into the first layer
        clip_reward=50.0,
        gamma=settings.gamma,
        epsilon=_VARIANCE_FLOOR,
    )
