env:
  _target_: rlexp.envs.racing.task.Racing
  name: fsracing
  frame_stack: 1
  car:
    model: dynamic
    mass_kg: 178.0
    front_axle_m: 0.72
    rear_axle_m: 0.72
    friction: 1.6
    drive_n: 2000.0
    brake_n: 2200.0
    drag_kg_per_m: 0.78045
    top_speed_mps: 28.0
    lock_rad: 0.4
    steering_rate_radps: 3.0
    pedal_delay_s: 0.02
    yaw_inertia_kgm2: 111.0
    downforce_kg_per_m: 2.62515
    rolling_n: 200.0
    tyres:
      stiffness: 9.63
      shape: 1.39
      curvature: 1.0
  obs:
    kind: grid
    memory_s: 1.5
    ahead_m:
    - -1.7
    - 0.3
    - 1.8
    - 3.5
    - 6.0
    - 9.5
    - 15.0
    aside_m:
    - -10.0
    - -4.5
    - -2.2
    - -1.1
    - 0.0
    - 1.1
    - 2.2
    - 4.5
    - 10.0
    orange: true
  tracks:
    train: generated
    validation: generated_validation
    test: builtin
  sensor:
    range_m: 15.0
    field_of_view_deg: 120.0
    noise: true
    detection_probability: 0.88
    range_noise_m: 0.025
    bearing_noise_rad: 0.002
    sees_knocked_cones: true
  randomisation:
    enabled: true
    mass: 0.15
    friction: 0.2
    drag: 0.1
    start_offset_m: 0.6
    start_speed_mps: 3.0
  training:
    max_steps: 1500
    start_anywhere: true
    retries: 6
    finish_is_final: false
    end_on_cone: false
    end_on_stall: true
    edge_half_widths: null
  missing_cones: 0.0
  flicker: 0.0
  wrong_colours: 0.06
  false_cones: 0.0
  sensor_rate_hz: 10.0
  sensor_delay_s: 0.2
  steering_delay_s: 0.05
  low_grip: 0.0
agent:
  _target_: rlexp.agents.ppo.Ppo
  name: ppo
  num_envs: 512
  features: null
  hidden:
  - 128
  - 96
  activation: relu
  lr: 0.001
  lr_final_share: 0.0
  adam_eps: 1.0e-05
  amsgrad: false
  gamma: 0.98
  batch_size: 1024
  reward_scale: 0.15
  normalise_observations: false
  normalise_rewards: false
  rollout_steps: 16384
  epochs: 2
  gae_lambda: 0.7
  clip_range: 0.2
  entropy_weight: 0.005
  value_weight: 0.5
  max_grad_norm: 0.5
  log_std_start: -0.5
reward:
  progress: 1.0
  alignment: 0.0
  smoothness: -0.05
  steering: 0.0
  lateral: 0.0
  lateral_squared: 0.0
  outside: -2.0
  time: 0.0
  clearance: -0.8
  cone: -15.0
  orange_cone: -15.0
  off_course: -0.5
  standstill: 0.0
  crawl: -0.8
  lap: 0.0
  lap_cones: 0.0
  cone_limit: -60.0
  lost: -60.0
  off_too_long: -60.0
  wrong_way: -60.0
  stall: -60.0
aug:
  mirror:
    probability: 0.5
    level: 0.0
  dropout:
    probability: 0.5
    level: 0.15
train:
  steps: 20000000
  validations: 5
  checkpoint_s: 45.0
seed: 0
init_from: null
device: auto
suite: null
episodes: null
epsilon: 0.0
test_seed: 0
root: runs
name: pacsim
variant: null
baseline: null
