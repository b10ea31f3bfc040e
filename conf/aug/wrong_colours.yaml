# Racing: swap the colour of up to this share of the detections.
wrong_colours: {probability: 0.5, level: 0.2}
