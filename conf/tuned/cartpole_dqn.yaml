agent:
  num_envs: 16
  batch_size: 128
  lr: 0.002
  lr_final_share: 0.0
  n_steps: 8
  tau: 0.05
  normalise_observations: true
  reward_scale: 0.1
  epsilon: {share: 0.2, end: 0.1}
train:
  steps: 100_000
  validations: 10
