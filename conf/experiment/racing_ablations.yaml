# @package _global_
# The study's 15 ablations of SAC, each scored in its own environment. The rate, buffer and batch
# change by the study's factors, from our own values.
defaults:
  - racing_setup
  - _self_

variants:
  te_default: []
  no_alignment: [reward.alignment=0]
  no_persistent_knockdown: [env.sensor.sees_knocked_cones=true]
  no_dr: [env.randomisation.enabled=false, env.sensor.noise=false]
  no_sensor_noise: [env.sensor.noise=false]
  fov_90: [env.sensor.field_of_view_deg=90]
  fov_360: [env.sensor.field_of_view_deg=360]
  range_8: [env.sensor.range_m=8]
  speed_60: [env.car.top_speed_mps=16.7]
  legacy_obs: [env.obs.orange=false]
  lr_low: [agent.lr=0.00067]
  buffer_1M: [agent.buffer_size=1e6]
  batch_1024: [agent.batch_size=1024]
  te_intermediate: [agent.target_entropy=-1]
  te_aggressive: [agent.target_entropy=-2]
baseline: te_default
hydra:
  sweeper:
    params:
      seed: range(5)
