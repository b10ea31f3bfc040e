# For many inputs, where the critics' errors are large and need all their caution.
defaults: [gym_sac, _self_]
agent:
  n_steps: 1
  huber_delta: null
  pessimism: 1.0
  max_normalised: 4.0
  entropy_decay: 0.5
  warm_up_hold: 1
