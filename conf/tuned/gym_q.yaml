agent:
  num_envs: 16
  lr: 0.3
  lr_final_share: 0.03
  epsilon: {share: 0.5}
train:
  steps: 500_000
  validations: 10
