agent:
  num_envs: 1024
  batch_size: 512
  critic_hidden: [96, 96]
  lr: 0.003
  lr_final_share: 0.0
  n_steps: 4
  tau: 0.02
  actor_interval: 2
  learning_starts: 20_000
  reward_scale: 0.1
  temperature: 0.0008
  gamma: 0.97
  buffer_size: 1_000_000
  hidden: [96, 96]
  learn_temperature: false
train:
  steps: 22_000_000
  validations: 4
