# These states leave out part of the world, so the greedy path comes and goes: validate often.
agent:
  num_envs: 64
  lr: 0.03
  lr_final_share: 0.1
  gamma: 0.97
train:
  steps: 10_000_000
  validations: 50
