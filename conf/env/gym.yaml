# Any Gymnasium task: env=gym env.id=LunarLander-v3
_target_: rlexp.envs.gym.task.Gym
name: gym
