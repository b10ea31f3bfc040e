# A dynamic bicycle with PacSim's parameters (github.com/PacSim/pacsim, vehicleModel.yaml).
# Copy this file to enter your own car's numbers.
model: dynamic
mass_kg: 178.0
yaw_inertia_kgm2: 111.0
front_axle_m: 0.72
rear_axle_m: 0.72
friction: 1.6
tyres: {stiffness: 9.63, shape: 1.39, curvature: 1.0}
drag_kg_per_m: 0.78045 # air density 1.29 x area 1.1 x coefficient 1.1 / 2
downforce_kg_per_m: 2.62515 # as for drag, with coefficient 3.7
rolling_n: 200.0
# PacSim has no limit on the values below.
drive_n: 2000.0
brake_n: 2200.0
lock_rad: 0.4
steering_rate_radps: 3.0
top_speed_mps: 28.0
