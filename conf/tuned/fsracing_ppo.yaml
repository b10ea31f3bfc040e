agent:
  num_envs: 512
  rollout_steps: 16384
  epochs: 2
  batch_size: 1024
  lr: 0.002
  lr_final_share: 0.0
  adam_eps: 1.0e-5
  reward_scale: 0.05
  log_std_start: -0.5
train:
  steps: 16_000_000
