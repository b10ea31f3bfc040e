# @package _global_
# A policy for a real car. Add your own env.car.*, env.sensor* and env.steering_delay_s.
defaults:
  - pacsim
  - _self_

suite: [test, robustness]
env:
  tracks: {train: generated_small} # the teacher plans a line on each
  driver: {smoothing_s: 0.06}
  training_mismatch:
    mass: [-0.1, 0.35]
    force: [-0.2, 0.2]
    rear_grip: [-0.05, 0.2]
    tyre_stiffness: [-0.3, 0.5]
    rear_drive: [0.0, 0.3]
    centre_height_m: [0.1, 0.3] # a policy that has never felt load transfer spins under braking
    steering_rate: [-0.4, 0.2]
    steering_delay_s: [0.0, 0.11]
    steering_offset_rad: [-0.02, 0.02]
    pedal_delay_s: [0.0, 0.08]
    speed_lag: [-0.3, 0.5]
    sensor_ahead_m: [-0.3, 0.3]
    colour_range: [-0.3, 0.0]
    speed_reading: [-0.1, 0.1]
    speed_noise_mps: [0.0, 0.15]
    yaw_rate_bias_radps: [-0.02, 0.02]
    yaw_rate_noise_radps: [0.0, 0.03]
    acceleration_noise_mps2: [0.0, 2.5]
    acceleration_spike_mps2: [0.0, 40.0]
aug:
  low_grip: {probability: 0.4, level: 0.35}
  flicker: {probability: 0.3, level: 0.3}
  false_cones: {probability: 0.2, level: 1.0}
reward:
  steering: -0.6
  cone: -20.0
  orange_cone: -20.0
