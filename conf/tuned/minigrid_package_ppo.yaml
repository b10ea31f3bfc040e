# The ids that run on the package itself, at some 20,000 steps a second.
agent:
  num_envs: 32
  rollout_steps: 2048
  epochs: 4
  lr_final_share: 0.1
  adam_eps: 1.0e-5
  entropy_weight: 0.01
train:
  steps: 200_000
  validations: 5
