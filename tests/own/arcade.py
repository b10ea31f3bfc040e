"""Registers MinAtar's games, as in env.id=arcade:MinAtar/Breakout-v1."""

import minatar.gym

minatar.gym.register_envs()
