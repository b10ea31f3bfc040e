agent:
  symmetric: false # the study only mirrors episodes
  num_envs: 512
  rollout_steps: 16384
  epochs: 2
  batch_size: 1024
  lr: 0.002
  lr_final_share: 0.0
  adam_eps: 1.0e-5
  gamma: 0.99
  gae_lambda: 0.9
  entropy_weight: 0.005
  log_std_start: -0.5
  reward_scale: 0.03
  normalise_observations: true
train:
  steps: 8_000_000
  validations: 8
