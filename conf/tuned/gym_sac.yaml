agent:
  num_envs: 12
  hidden: [128, 128]
  critic_hidden: [128, 128]
  layer_norm: true
  lr: 0.001
  lr_final_share: 0.05
  gradient_steps: null
  actor_interval: 2
  n_steps: null # 3 helps the walkers, but with it HalfCheetah settles on sliding on its back
  huber_delta: 0.5 # without these two, BipedalWalker stands still for fear of falling
  pessimism: 0.5
  tau: 0.02
  learning_starts: null
  warm_up_hold: null
  temperature: 0.05
  target_entropy: 0.0
  entropy_decay: 1.0
  normalise_observations: true
  normalise_rewards: true
  reward_scale: 5.0
train:
  steps: 300_000
  validations: 10
