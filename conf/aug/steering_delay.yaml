# Racing: steer up to this many seconds late.
steering_delay: {probability: 0.5, level: 0.12}
