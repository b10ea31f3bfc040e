# For any task with a picture of up to 25 × 25 cells.
agent:
  num_envs: 64
  batch_size: 128
  hidden: [128]
  layer_norm: true
  lr: 0.001
  lr_final_share: 0.0
  n_steps: 4
  tau: 0.2
  buffer_size: 100_000
  learning_starts: 5000
  normalise_observations: true
  epsilon: {share: 0.2, end: 0.01}
train:
  steps: 1_200_000
  validations: 5
