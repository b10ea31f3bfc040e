# For any task with a picture of more than 25 pixels a side.
agent:
  num_envs: 16
  batch_size: 64
  hidden: [128]
  lr: 0.0005
  lr_final_share: 0.0
  n_steps: 3
  tau: 0.02
  buffer_size: 50_000
  learning_starts: 2000
  normalise_observations: true
  epsilon: {share: 0.2, end: 0.02}
train:
  steps: 300_000
  validations: 5
