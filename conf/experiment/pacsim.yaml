# @package _global_
# PacSim's conditions: its car, its front lidar and its actuators.
defaults:
  - override /env: fsracing
  - override /env/car: dynamic
  - override /agent: ppo

env:
  sensor:
    field_of_view_deg: 120
    range_m: 15 # PacSim gives no colour beyond this
    detection_probability: 0.88 # its figure at 11 m
    range_noise_m: 0.025
    bearing_noise_rad: 0.002
    sees_knocked_cones: true
  wrong_colours: 0.06
  sensor_rate_hz: 10
  sensor_delay_s: 0.2
  steering_delay_s: 0.05
  car:
    pedal_delay_s: 0.02
aug:
  mirror: {probability: 0.5}
  dropout: {probability: 0.5, level: 0.15}
