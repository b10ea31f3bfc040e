# The ids that run on the package itself, at some 20,000 steps a second.
agent:
  num_envs: 16
  batch_size: 64
  buffer_size: 50_000
  lr_final_share: 0.1
  gamma: 0.95
  n_steps: 3
  tau: 0.02
  epsilon: {end: 0.1}
train:
  steps: 150_000
  validations: 5
