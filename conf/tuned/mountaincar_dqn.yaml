agent:
  num_envs: 16
  batch_size: 128
  lr: 0.003
  lr_final_share: 0.0
  n_steps: 3
  tau: 0.05
  gamma: 0.99
  normalise_observations: true
  reward_scale: 0.1
  epsilon: {share: 0.1, end: 0.03}
train:
  steps: 200_000
  validations: 5
