# Racing: lose up to this share of the friction.
low_grip: {probability: 0.5, level: 0.4}
