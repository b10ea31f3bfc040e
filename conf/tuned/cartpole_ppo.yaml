agent:
  num_envs: 32
  rollout_steps: 1024
  epochs: 8
  batch_size: 256
  lr: 0.002
  lr_final_share: 0.0
  activation: tanh
  normalise_observations: true
  reward_scale: 0.1
train:
  steps: 40_000
  validations: 4
