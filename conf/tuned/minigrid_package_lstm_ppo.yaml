# The policy must stay random for long, or it settles for guessing before it finds the cue.
agent:
  num_envs: 64
  rollout_steps: 2048
  epochs: 2
  batch_size: 512
  hidden: [64]
  lr: 0.002
  lr_final_share: 0.0
  adam_eps: 1.0e-5
  entropy_weight: 0.05
  memory_steps: 16
train:
  steps: 2_000_000
  validations: 10
