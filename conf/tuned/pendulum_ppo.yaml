agent:
  num_envs: 64
  rollout_steps: 1536
  epochs: 8
  batch_size: 256
  lr: 0.003
  lr_final_share: 0.0
  gamma: 0.97
  gae_lambda: 0.7
  log_std_start: -0.7
  normalise_observations: true
  normalise_rewards: true
  entropy_weight: 0.04
train:
  steps: 120_000
  validations: 2
