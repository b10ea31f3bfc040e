agent:
  num_envs: 16
  hidden: [128, 128]
  layer_norm: true # without it, the Q-values diverge on CartPole
  batch_size: 128
  lr: 0.001
  lr_final_share: 0.02
  gamma: 0.995
  gradient_steps: null
  n_steps: 5
  tau: 0.02
  epsilon: {share: 0.2, end: 0.02}
  learning_starts: null
  warm_up_hold: 20
  normalise_observations: true
  normalise_rewards: true
train:
  steps: 300_000
  validations: 10
