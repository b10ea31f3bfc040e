# The policy must stay random for long, or it settles for guessing before it finds the cue.
# The cue is two of a thousand inputs, and stands out only once they are normalised.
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
  normalise_observations: true
train:
  steps: 1_000_000
  validations: 10
