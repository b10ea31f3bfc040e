# For any task with a picture of up to 25 × 25 cells.
agent:
  num_envs: 32
  batch_size: 128
  hidden: [64]
  lr: 0.001
  lr_final_share: 0.0
  n_steps: 8
  tau: 0.05
  buffer_size: 200_000
  learning_starts: 5000
  normalise_observations: true
  epsilon: {share: 0.2, end: 0.02}
train:
  steps: 700_000
  validations: 5
