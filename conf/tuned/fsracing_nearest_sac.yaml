agent:
  symmetric: false # the study only mirrors episodes
  num_envs: 512
  batch_size: 512
  lr: 0.002
  lr_final_share: 0.0
  gamma: 0.99
  n_steps: 3
  tau: 0.02
  actor_interval: 2
  buffer_size: 500_000
  learning_starts: 20_000
  reward_scale: 0.03
  temperature: 0.02
  target_entropy: -0.5 # as in the reference study
  normalise_observations: true
train:
  steps: 4_000_000
  validations: 8
