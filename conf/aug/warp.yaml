# Racing: bend and stretch the track, so that distances change by up to this share.
warp: {probability: 0.9, level: 0.7}
