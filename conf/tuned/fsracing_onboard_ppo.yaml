# With late, slow steering, PPO alone learns a slow and jerky style. So it first imitates pursuit.
defaults: [fsracing_ppo, _self_]
agent:
  teacher: pursuit
  teacher_share: 0.4
  gae_lambda: 0.85
  entropy_weight: 0.0
  symmetric: false # its robustness has been measured only without
train:
  steps: 30_000_000
