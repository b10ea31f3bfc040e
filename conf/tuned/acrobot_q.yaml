agent:
  num_envs: 32
  bins:
    obs_0: {count: 3} # the cosine and sine of each joint
    obs_1: {count: 2}
    obs_2: {count: 3}
    obs_3: {count: 2}
    obs_4: {low: -4.0, high: 4.0, count: 8} # their rates
    obs_5: {low: -8.0, high: 8.0, count: 8}
  lr: 0.2
  lr_final_share: 0.03
  epsilon: {start: 0.3, end: 0.0, share: 0.7}
train:
  steps: 600_000
  validations: 10
