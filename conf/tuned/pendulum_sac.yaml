agent:
  num_envs: 4
  batch_size: 128
  lr: 0.003
  lr_final_share: 0.1
  gamma: 0.97
  tau: 0.05
  n_steps: 2
  reward_scale: 0.1
  temperature: 0.05
  actor_interval: 2
train:
  steps: 16_000
  validations: 2
