agent:
  num_envs: 4
  hidden: [128, 128]
  critic_hidden: [128, 128]
  lr: 0.001
  tau: 0.01
  temperature: 0.2
  normalise_observations: true
train:
  steps: 100_000
  validations: 10
