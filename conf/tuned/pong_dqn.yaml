agent:
  num_envs: 256
  batch_size: 512
  lr: 0.002
  lr_final_share: 0.0
  gamma: 0.98
  n_steps: 3
  tau: 0.02
  learning_starts: 20_000
  normalise_observations: true
  epsilon: {end: 0.02, share: 0.2}
train:
  steps: 4_000_000
