agent:
  num_envs: 8
  hidden: [128, 128]
  batch_size: 128
  lr: 0.001
  lr_final_share: 0.1
  n_steps: 3
  tau: 0.02
  normalise_observations: true
train:
  steps: 200_000
  validations: 10
