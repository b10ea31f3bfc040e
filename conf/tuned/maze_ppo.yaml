agent:
  num_envs: 128
  rollout_steps: 8192
  epochs: 4
  batch_size: 1024
  lr: 0.003
  lr_final_share: 0.0
  entropy_weight: 0.02
  reward_scale: 0.02
  normalise_observations: true
train:
  steps: 1_000_000
