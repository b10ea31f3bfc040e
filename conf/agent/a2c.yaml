# A2C from Stable-Baselines3.
defaults: [sb3, _self_]
name: a2c
algorithm: stable_baselines3.A2C
tuned:
  gym:
    agent:
      num_envs: 16
      normalise_observations: true
      normalise_rewards: true
      kwargs:
        n_steps: 8
        learning_rate: lin_0.001
    train: {steps: 300_000, validations: 10}
  batched:
    agent:
      num_envs: 128
      normalise_observations: true
      normalise_rewards: true
      kwargs:
        n_steps: 8
        learning_rate: lin_0.002
        gamma: 0.97
        ent_coef: 0.01
    train: {steps: 4_000_000, validations: 5}
