"""DQN, SAC and PPO: Stable-Baselines3 models with faster updates."""
