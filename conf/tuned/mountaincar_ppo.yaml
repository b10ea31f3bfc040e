agent:
  num_envs: 32
  rollout_steps: 512
  epochs: 4
  batch_size: 128
  lr: 0.001
  lr_final_share: 0.0
  gae_lambda: 0.98
  activation: tanh
  normalise_observations: true
  normalise_rewards: true
train:
  steps: 600_000
  validations: 5
