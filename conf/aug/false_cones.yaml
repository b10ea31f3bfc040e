# Racing: add up to this many false detections to each scan.
false_cones: {probability: 0.5, level: 3.0}
