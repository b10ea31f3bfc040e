# Racing: remove up to this share of the cones.
dropout: {probability: 0.5, level: 0.4}
