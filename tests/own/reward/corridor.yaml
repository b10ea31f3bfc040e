goal: 1.0
step: -0.01
