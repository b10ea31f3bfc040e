agent:
  num_envs: 32
  hidden: [128, 128]
  layer_norm: true
  rollout_steps: null
  epochs: 8
  batch_size: 512
  lr: 0.0007
  lr_final_share: 0.0
  gae_lambda: 0.9
  log_std_start: -0.7
  normalise_observations: true
  normalise_rewards: true
train:
  steps: 500_000
  validations: 10
