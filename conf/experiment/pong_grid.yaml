# @package _global_
# The original study's grid search, on its one feature. It trains against one opponent, and is
# ranked against another.
defaults:
  - override /env: pong
  - override /agent: q

env:
  opponent: strong
  benchmark: simple
agent:
  features: [ball_offset]
  num_envs: 256
  lr_final_share: 1.0
train:
  steps: 3_000_000
  validations: 10
hydra:
  sweeper:
    params:
      agent.lr: 0.001,0.01,0.1
      agent.gamma: 0.9,0.99
      agent.epsilon.end: 0.01,0.1
      agent.bins.ball_offset.width: 0.01,0.05
      seed: 0,1,2
