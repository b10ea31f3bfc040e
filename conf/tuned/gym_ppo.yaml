agent:
  num_envs: 16
  rollout_steps: 2048
  epochs: 10
  batch_size: 256
  lr: 0.001
  lr_final_share: 0.0
  activation: tanh
  normalise_observations: true
  normalise_rewards: true
train:
  steps: 200_000
  validations: 10
