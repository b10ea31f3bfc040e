# TD3 from Stable-Baselines3, for continuous actions.
defaults: [sb3, _self_]
name: td3
algorithm: stable_baselines3.TD3
tuned:
  gym:
    agent:
      num_envs: 4
      normalise_observations: true
      kwargs:
        buffer_size: 100_000
        learning_starts: 1000
        tau: 0.01
        policy_kwargs: {net_arch: [128, 128]}
        action_noise:
          _target_: stable_baselines3.common.noise.NormalActionNoise
          sigma: 0.1
    train: {steps: 100_000, validations: 10}
  batched:
    agent:
      num_envs: 128
      normalise_rewards: true
      kwargs:
        buffer_size: 300_000
        learning_starts: 20_000
        gamma: 0.97
        n_steps: 4
        tau: 0.02
        policy_kwargs: {net_arch: [96, 96]}
        action_noise:
          _target_: stable_baselines3.common.noise.NormalActionNoise
          sigma: 0.2
    train: {steps: 2_000_000, validations: 5}
