agent:
  num_envs: 32
  batch_size: 128
  lr: 0.004
  lr_final_share: 0.1
  gamma: 0.999
  tau: 0.1
  n_steps: 8
  reward_scale: 0.1
  temperature: 0.02
  actor_interval: 2
  normalise_observations: true
  learning_starts: 16000
  warm_up_hold: 30
train:
  steps: 56_000
  validations: 2
