agent:
  num_envs: 32
  bins:
    obs_0: {low: -2.4, high: 2.4, count: 5} # position
    obs_1: {low: -2.0, high: 2.0, count: 5} # speed
    obs_2: {low: -0.21, high: 0.21, count: 10} # angle
    obs_3: {low: -2.0, high: 2.0, count: 10} # its rate
  lr: 0.3
  lr_final_share: 0.03
  epsilon: {share: 0.5}
train:
  steps: 1_000_000
