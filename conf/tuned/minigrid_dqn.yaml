agent:
  num_envs: 256
  batch_size: 512
  lr: 0.003
  lr_final_share: 0.0
  gamma: 0.9
  tau: 0.05
  learning_starts: 20_000
  normalise_observations: true
  epsilon: {end: 0.1, share: 0.3}
train:
  steps: 3_000_000
  validations: 10
