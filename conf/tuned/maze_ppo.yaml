# The goal is found by chance, so the policy must stay random for long.
agent:
  num_envs: 128
  rollout_steps: 25_600 # whole episodes: all environments run out of time together
  epochs: 2
  batch_size: 512
  lr: 0.003
  lr_final_share: 0.0
  gamma: 0.9
  clip_range: 0.1
  entropy_weight: 0.2
  reward_scale: 0.1
  normalise_observations: true
train:
  steps: 3_000_000
