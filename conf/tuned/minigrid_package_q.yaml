# The ids that run on the package itself, at some 20,000 steps a second.
agent:
  num_envs: 16
  lr: 0.3
  lr_final_share: 0.3
  gamma: 0.95
  epsilon: {end: 0.1}
train:
  steps: 200_000
  validations: 5
