# For many inputs, where the critics' errors are large and need all their caution.
defaults: [gym_sac, _self_]
agent:
  hidden: [256, 256]
  critic_hidden: [256, 256]
  buffer_size: 1_000_000
  n_steps: 1
  huber_delta: null
  pessimism: 1.0
  warm_up_hold: 1
  entropy_decay: 0.25
  max_normalised: 4.0
  reward_scale: 10.0
