# For many inputs, where the critics' errors are large and need all their caution.
defaults: [gym_sac, _self_]
agent:
  n_steps: 1
  huber_delta: null
  pessimism: 1.0
