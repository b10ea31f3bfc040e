agent:
  num_envs: 512
  lr: 0.1
  lr_final_share: 0.1
  gamma: 0.9
  epsilon: {end: 0.1, share: 0.27}
train:
  steps: 30_000_000
