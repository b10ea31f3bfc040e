# For any task with a picture of more than 25 pixels a side.
agent:
  num_envs: 16
  batch_size: 64
  hidden: [128]
  critic_hidden: [128]
  layer_norm: true
  lr: 0.0005
  n_steps: 3
  tau: 0.02
  temperature: 0.05
  actor_interval: 2
  buffer_size: 50_000
  normalise_observations: true
train:
  steps: 100_000
  validations: 5
