agent:
  num_envs: 1024
  batch_size: 512
  lr: 0.003
  lr_final_share: 0.0
  gamma: 0.98
  n_steps: 3
  tau: 0.05
  layer_norm: true
  action_gap: 0.8 # most moves barely change the value
  buffer_size: 4_000_000
  learning_starts: 20_000
  normalise_observations: true
  epsilon: {end: 0.02, share: 0.2}
train:
  steps: 16_000_000
  validations: 24 # the score swings from one to the next
