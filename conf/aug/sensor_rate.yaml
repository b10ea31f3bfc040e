# Racing: scan as rarely as this, in Hz.
sensor_rate: {probability: 0.5, level: 5.0}
