agent:
  num_envs: 32
  rollout_steps: 2048
  epochs: 6
  batch_size: 256
  lr: 0.002
  lr_final_share: 0.0
  gae_lambda: 0.8
  normalise_observations: true
  normalise_rewards: true
  gamma: 0.98
  entropy_weight: 0.01
train:
  steps: 400_000
  validations: 4
