# For many inputs, where one step of the first layer moves the policy much further.
defaults: [gym_ppo, _self_]
agent:
  lr: 0.0002
  gae_lambda: 0.9
