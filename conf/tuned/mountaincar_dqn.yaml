agent:
  num_envs: 16
  batch_size: 128
  lr: 0.003
  lr_final_share: 0.0
  n_steps: 8
  tau: 0.1
  gamma: 0.99
  normalise_observations: true
  reward_scale: 0.1
  epsilon: {share: 0.1, end: 0.03}
  learning_starts: 16_000
  warm_up_hold: 20
train:
  steps: 100_000
  validations: 3
