# Racing: deliver scans up to this many seconds late.
sensor_delay: {probability: 0.5, level: 0.24}
