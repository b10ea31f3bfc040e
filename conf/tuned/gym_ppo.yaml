agent:
  num_envs: 32
  hidden: [128, 128]
  layer_norm: true
  rollout_steps: null
  epochs: 8
  batch_size: 512
  lr: 0.0007
  lr_final_share: 0.0
  log_std_start: null
  normalise_observations: true
  normalise_rewards: true
train:
  steps: 500_000
  validations: 10
