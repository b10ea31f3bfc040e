# For any task with a picture of up to 25 × 25 cells.
agent:
  num_envs: 32
  rollout_steps: 2048
  epochs: 3
  batch_size: 256
  hidden: [64]
  lr: 0.002
  lr_final_share: 0.0
  adam_eps: 1.0e-5
  entropy_weight: 0.01
  normalise_observations: true
  normalise_rewards: true
train:
  steps: 1_000_000
  validations: 5
