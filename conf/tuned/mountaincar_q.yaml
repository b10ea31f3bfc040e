agent:
  num_envs: 32
  bins:
    obs_0: {count: 24} # position
    obs_1: {count: 24} # speed
  lr: 0.3
  lr_final_share: 0.03
  epsilon: {start: 0.2, end: 0.0, share: 0.7}
train:
  steps: 2_000_000
