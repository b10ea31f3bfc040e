agent:
  num_envs: 32
  rollout_steps: 2048
  epochs: 4
  batch_size: 512
  hidden: [64]
  lr: 0.002
  lr_final_share: 0.0
  adam_eps: 1.0e-5
  entropy_weight: 0.005
  normalise_observations: true
  normalise_rewards: true
train:
  steps: 300_000
  validations: 10
