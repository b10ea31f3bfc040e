# Racing: lose up to this share of the detections.
flicker: {probability: 0.5, level: 0.6}
