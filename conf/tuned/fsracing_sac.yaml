agent:
  num_envs: 1024
  batch_size: 512
  critic_hidden: [128, 128]
  lr: 0.002
  lr_final_share: 0.0
  n_steps: 5
  tau: 0.02
  actor_interval: 2
  learning_starts: 20_000
  reward_scale: 0.1
  temperature: 0.02
  gamma: 0.97
  buffer_size: 500_000
train:
  steps: 16_000_000
