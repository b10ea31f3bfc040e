"""Stock Stable-Baselines3, sb3-contrib and SBX models with an rlexp agent's settings."""

import importlib
from typing import Any

from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecEnv, VecNormalize
from torch import Tensor, nn

from rlexp.agents.architecture import convolutions, embedding_width
from rlexp.agents.input_layout import Picture
from rlexp.agents.sb3_export import stock_layers
from rlexp.core.task import Interface


class SameCnn(BaseFeaturesExtractor):
    """rlexp's layers for the picture, written as a Stable-Baselines3 user would write them."""

    def __init__(self, observation_space: Any, picture: Picture) -> None:
        super().__init__(observation_space, embedding_width(picture))
        self.layers, channels = nn.Sequential(), observation_space.shape[0]
        for layer in convolutions(picture):
            self.layers.extend([nn.Conv2d(channels, *layer[:4]), nn.ReLU()])
            channels, (height, width) = layer.channels, layer.output_sides
        linear = nn.Linear(channels * height * width, self.features_dim)
        self.layers.extend([nn.Flatten(), linear, nn.ReLU()])

    def forward(self, pictures: Tensor) -> Tensor:
        return self.layers(pictures)


def twin(
    library: str, agent: Any, interface: Interface, task: VecEnv, seed: int
) -> tuple[Any, int]:
    """The model, and a number of steps that is long enough to hide the cost of calling `learn`."""
    pictures, layers = agent.inputs(interface).pictures, stock_layers(agent)
    normalises = agent.normalise_observations and not pictures
    if normalises or agent.normalise_rewards:
        task = VecNormalize(task, norm_obs=normalises, norm_reward=agent.normalise_rewards)
    policy, algorithm, activation = "MlpPolicy", agent.stock_model, layers["activation_fn"]
    if library == "sbx":
        layers["activation_fn"] = getattr(importlib.import_module("flax.linen"), agent.activation)
    if agent.layer_norm:  # for layers of one width
        layers["activation_fn"] = lambda: nn.Sequential(nn.LayerNorm(agent.hidden[0]), activation())
    if pictures:
        layers["features_extractor_class"] = SameCnn
        layers["features_extractor_kwargs"] = {"picture": pictures[0]}
    if agent.memory:
        library, algorithm, policy = "sb3_contrib", "RecurrentPPO", "MlpLstmPolicy"
        layers |= {"lstm_hidden_size": agent.memory_size, "shared_lstm": True}
        layers |= {"enable_critic_lstm": False}

    same = {"learning_rate": agent.lr, "gamma": agent.gamma, "batch_size": agent.batch_size}
    if agent.stock_model == "PPO":
        same |= {"n_steps": agent.rollout_steps // agent.num_envs, "n_epochs": agent.epochs}
        same |= {"ent_coef": agent.entropy_weight, "gae_lambda": agent.gae_lambda}
        same |= {"clip_range": agent.clip_range}
        chunk = agent.rollout_steps
    else:
        names = {"buffer_size", "learning_starts", "train_freq", "gradient_steps", "n_steps", "tau"}
        same |= agent.model_dump(include=names)
        chunk = 50 * agent.num_envs * agent.train_freq
    if agent.stock_model == "DQN":
        same |= {"exploration_initial_eps": 0.05}  # or it would mostly skip its network
        same |= {"target_update_interval": agent.target_interval * agent.num_envs}
    model_class = getattr(importlib.import_module(library), algorithm)
    return model_class(policy, task, seed=seed, policy_kwargs=layers, **same), chunk
