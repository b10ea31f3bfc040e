agent:
  num_envs: 64
  batch_size: 256
  lr: 0.003
  lr_final_share: 0.0
  gamma: 0.97
  tau: 0.05
  reward_scale: 0.02
  normalise_observations: true
  epsilon: {end: 0.1, share: 0.5}
train:
  steps: 500_000
