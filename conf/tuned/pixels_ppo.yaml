# For any task with a picture of more than 25 pixels a side.
agent:
  num_envs: 32
  rollout_steps: 2048
  epochs: 2
  batch_size: 256
  hidden: [128]
  lr: 0.0007
  lr_final_share: 0.0
  adam_eps: 1.0e-5
  gae_lambda: 0.9
  entropy_weight: 0.01
  normalise_observations: true
  normalise_rewards: true
train:
  steps: 1_000_000
  validations: 5
