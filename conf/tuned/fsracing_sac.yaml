agent:
  num_envs: 256
  batch_size: 512
  critic_hidden: [128, 128]
  lr: 0.002
  lr_final_share: 0.0
  n_steps: 3
  tau: 0.02
  actor_interval: 2
  learning_starts: 20_000
  reward_scale: 0.1
  temperature: 0.02
train:
  steps: 6_000_000
