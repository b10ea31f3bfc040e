# Truncated quantile critics from sb3-contrib, for continuous actions.
defaults: [sb3, _self_]
name: tqc
algorithm: sb3_contrib.TQC
tuned:
  gym:
    agent:
      num_envs: 4
      normalise_observations: true
      kwargs:
        buffer_size: 100_000
        learning_starts: 1000
        learning_rate: 0.001
        tau: 0.01
        ent_coef: auto_0.2
        policy_kwargs: {net_arch: [128, 128]}
    train: {steps: 100_000, validations: 10}
  batched:
    agent:
      num_envs: 128
      normalise_rewards: true
      kwargs:
        buffer_size: 300_000
        learning_starts: 20_000
        learning_rate: 0.001
        gamma: 0.97
        n_steps: 4
        tau: 0.02
        ent_coef: auto_0.01
        policy_kwargs: {net_arch: [96, 96]}
    train: {steps: 2_000_000, validations: 5}
