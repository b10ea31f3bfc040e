# Nothing in a maze is random, so one visit says all there is to know.
agent:
  num_envs: 64
  lr: 1.0
  gamma: 1.0
train:
  steps: 1_000_000
