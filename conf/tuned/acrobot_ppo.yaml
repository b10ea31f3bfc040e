agent:
  num_envs: 32
  rollout_steps: 2048
  epochs: 12
  batch_size: 256
  lr: 0.005
  lr_final_share: 0.0
  activation: tanh
  gae_lambda: 0.9
  normalise_observations: true
  normalise_rewards: true
  entropy_weight: 0.003
train:
  steps: 200_000
  validations: 2
