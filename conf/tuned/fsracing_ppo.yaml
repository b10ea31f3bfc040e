agent:
  num_envs: 512
  rollout_steps: 16384
  epochs: 2
  batch_size: 1024
  lr: 0.001
  lr_final_share: 0.0
  adam_eps: 1.0e-5
  reward_scale: 0.15
  log_std_start: -0.5
  gae_lambda: 0.7
  gamma: 0.98
  entropy_weight: 0.005
  hidden: [128, 96]
train:
  steps: 12_000_000
  validations: 5
