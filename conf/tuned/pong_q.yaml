agent:
  num_envs: 1024
  features: [paddle, ball_vx, landing_y, landing_angle, landing_steps]
  bins:
    paddle: {low: 0.075, high: 0.925, count: 17} # one for each place that it can stand
    ball_vx: {count: 2}
    landing_y: {count: 60}
    landing_angle: {count: 24}
    landing_steps: {width: 3}
  lr: 0.3
  lr_final_share: 0.05
  gamma: 0.99
  epsilon: {end: 0.02, share: 0.3}
train:
  steps: 200_000_000
