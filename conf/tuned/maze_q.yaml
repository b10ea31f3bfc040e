# Nothing in a maze is random, so one visit says all there is to know.
agent:
  num_envs: 256
  lr: 1.0
  gamma: 1.0
train:
  steps: 10_000_000
