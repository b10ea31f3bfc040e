# Quantile regression DQN from sb3-contrib, for discrete actions.
defaults: [sb3, _self_]
name: qrdqn
algorithm: sb3_contrib.QRDQN
tuned:
  gym:
    agent:
      num_envs: 8
      normalise_observations: true
      kwargs:
        buffer_size: 100_000
        learning_starts: 1000
        learning_rate: lin_0.001
        batch_size: 128
        train_freq: 1
        target_update_interval: 500
        exploration_fraction: 0.2
        exploration_final_eps: 0.05
        policy_kwargs: {net_arch: [128, 128], n_quantiles: 20}
    train: {steps: 200_000, validations: 10}
  batched:
    agent:
      num_envs: 64
      normalise_observations: true
      kwargs:
        buffer_size: 300_000
        learning_starts: 20_000
        learning_rate: lin_0.002
        gamma: 0.97
        batch_size: 256
        train_freq: 1
        target_update_interval: 2000
        exploration_fraction: 0.3
        exploration_final_eps: 0.1
        policy_kwargs: {n_quantiles: 20}
    train: {steps: 1_500_000, validations: 5}
  maze:
    agent:
      num_envs: 64
      normalise_observations: true
      reward_scale: 0.02
      kwargs:
        buffer_size: 300_000
        learning_starts: 1000
        learning_rate: lin_0.003
        gamma: 0.97
        batch_size: 256
        train_freq: 1
        target_update_interval: 64
        tau: 0.05
        exploration_fraction: 0.5
        exploration_final_eps: 0.1
        policy_kwargs: {n_quantiles: 20}
    train: {steps: 500_000, validations: 10}
