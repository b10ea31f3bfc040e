track:
  version: 1.0
  lanesFirstWithLastConnected: true
  start:
    position: [0.0, 0.0, 0.0]
    orientation: [0.0, 0.0, 0.0557]
  earthToTrack:
    position: [0.0, 0.0, 0.0]
    orientation: [0.0, 0.0, 0.0]
  left:
  - position: [0.719, 2.705, 0.0]
    class: blue
  - position: [4.264, 2.538, 0.0]
    class: blue
  - position: [8.835, 2.337, 0.0]
    class: blue
  - position: [12.636, 2.445, 0.0]
    class: blue
  - position: [16.089, 2.321, 0.0]
    class: blue
  - position: [20.537, 2.486, 0.0]
    class: blue
  - position: [24.13, 2.786, 0.0]
    class: blue
  - position: [28.149, 2.649, 0.0]
    class: blue
  - position: [32.771, 2.259, 0.0]
    class: blue
  - position: [37.192, 2.32, 0.0]
    class: blue
  - position: [40.96, 2.613, 0.0]
    class: blue
  - position: [44.213, 0.728, 0.0]
    class: blue
  - position: [47.319, 0.458, 0.0]
    class: blue
  - position: [45.643, 3.105, 0.0]
    class: blue
  - position: [41.559, 5.244, 0.0]
    class: blue
  - position: [38.321, 7.031, 0.0]
    class: blue
  - position: [34.441, 9.059, 0.0]
    class: blue
  - position: [31.366, 10.667, 0.0]
    class: blue
  - position: [27.585, 12.527, 0.0]
    class: blue
  - position: [24.171, 14.387, 0.0]
    class: blue
  - position: [20.39, 16.867, 0.0]
    class: blue
  - position: [17.142, 18.856, 0.0]
    class: blue
  - position: [14.016, 20.297, 0.0]
    class: blue
  - position: [9.903, 22.126, 0.0]
    class: blue
  - position: [6.428, 24.05, 0.0]
    class: blue
  - position: [3.126, 25.9, 0.0]
    class: blue
  - position: [0.395, 27.137, 0.0]
    class: blue
  - position: [-2.54, 28.552, 0.0]
    class: blue
  - position: [-5.329, 29.862, 0.0]
    class: blue
  - position: [-8.339, 31.569, 0.0]
    class: blue
  - position: [-11.995, 33.455, 0.0]
    class: blue
  - position: [-15.028, 34.932, 0.0]
    class: blue
  - position: [-18.151, 36.645, 0.0]
    class: blue
  - position: [-21.64, 38.252, 0.0]
    class: blue
  - position: [-25.098, 39.845, 0.0]
    class: blue
  - position: [-27.64, 41.608, 0.0]
    class: blue
  - position: [-30.39, 39.427, 0.0]
    class: blue
  - position: [-32.004, 36.468, 0.0]
    class: blue
  - position: [-30.972, 32.426, 0.0]
    class: blue
  - position: [-30.002, 29.538, 0.0]
    class: blue
  - position: [-28.359, 25.248, 0.0]
    class: blue
  - position: [-26.2, 22.644, 0.0]
    class: blue
  - position: [-22.213, 22.858, 0.0]
    class: blue
  - position: [-19.3, 21.854, 0.0]
    class: blue
  - position: [-15.322, 19.614, 0.0]
    class: blue
  - position: [-12.999, 17.555, 0.0]
    class: blue
  - position: [-11.137, 14.814, 0.0]
    class: blue
  - position: [-10.179, 11.564, 0.0]
    class: blue
  - position: [-10.317, 8.073, 0.0]
    class: blue
  - position: [-7.606, 4.35, 0.0]
    class: blue
  - position: [-4.204, 2.578, 0.0]
    class: blue
  right:
  - position: [3.738, -2.011, 0.0]
    class: yellow
  - position: [7.578, -1.895, 0.0]
    class: yellow
  - position: [11.406, -2.02, 0.0]
    class: yellow
  - position: [16.294, -2.405, 0.0]
    class: yellow
  - position: [20.345, -2.451, 0.0]
    class: yellow
  - position: [24.102, -2.405, 0.0]
    class: yellow
  - position: [29.424, -2.652, 0.0]
    class: yellow
  - position: [33.516, -3.029, 0.0]
    class: yellow
  - position: [37.537, -3.064, 0.0]
    class: yellow
  - position: [40.747, -3.042, 0.0]
    class: yellow
  - position: [43.783, -5.224, 0.0]
    class: yellow
  - position: [47.377, -5.119, 0.0]
    class: yellow
  - position: [50.065, -3.804, 0.0]
    class: yellow
  - position: [52.444, -1.055, 0.0]
    class: yellow
  - position: [53.164, 1.904, 0.0]
    class: yellow
  - position: [52.05, 5.141, 0.0]
    class: yellow
  - position: [49.665, 7.074, 0.0]
    class: yellow
  - position: [45.853, 8.785, 0.0]
    class: yellow
  - position: [42.084, 10.831, 0.0]
    class: yellow
  - position: [38.259, 13.174, 0.0]
    class: yellow
  - position: [34.592, 15.263, 0.0]
    class: yellow
  - position: [31.577, 16.826, 0.0]
    class: yellow
  - position: [27.972, 18.513, 0.0]
    class: yellow
  - position: [24.365, 20.311, 0.0]
    class: yellow
  - position: [21.278, 21.823, 0.0]
    class: yellow
  - position: [16.672, 23.955, 0.0]
    class: yellow
  - position: [13.12, 25.472, 0.0]
    class: yellow
  - position: [9.838, 27.155, 0.0]
    class: yellow
  - position: [6.244, 29.363, 0.0]
    class: yellow
  - position: [2.992, 31.237, 0.0]
    class: yellow
  - position: [-0.865, 33.419, 0.0]
    class: yellow
  - position: [-4.513, 35.639, 0.0]
    class: yellow
  - position: [-7.211, 37.2, 0.0]
    class: yellow
  - position: [-11.787, 39.321, 0.0]
    class: yellow
  - position: [-15.433, 41.239, 0.0]
    class: yellow
  - position: [-18.012, 42.543, 0.0]
    class: yellow
  - position: [-21.462, 44.125, 0.0]
    class: yellow
  - position: [-24.682, 46.329, 0.0]
    class: yellow
  - position: [-28.217, 46.952, 0.0]
    class: yellow
  - position: [-31.222, 45.492, 0.0]
    class: yellow
  - position: [-33.695, 42.854, 0.0]
    class: yellow
  - position: [-35.459, 39.724, 0.0]
    class: yellow
  - position: [-36.024, 35.681, 0.0]
    class: yellow
  - position: [-34.814, 31.797, 0.0]
    class: yellow
  - position: [-33.75, 27.633, 0.0]
    class: yellow
  - position: [-32.556, 23.976, 0.0]
    class: yellow
  - position: [-31.034, 20.247, 0.0]
    class: yellow
  - position: [-27.375, 18.166, 0.0]
    class: yellow
  - position: [-24.501, 18.152, 0.0]
    class: yellow
  - position: [-20.58, 16.92, 0.0]
    class: yellow
  - position: [-17.54, 15.068, 0.0]
    class: yellow
  - position: [-15.542, 11.834, 0.0]
    class: yellow
  - position: [-15.768, 7.436, 0.0]
    class: yellow
  - position: [-14.523, 4.013, 0.0]
    class: yellow
  - position: [-12.188, 1.137, 0.0]
    class: yellow
  - position: [-8.971, -1.195, 0.0]
    class: yellow
  - position: [-5.086, -2.611, 0.0]
    class: yellow
  - position: [-0.888, -2.394, 0.0]
    class: yellow
  time_keeping:
  - position: [6.043, 4.445, 0.0]
    class: timekeeping
  - position: [5.95, -3.911, 0.0]
    class: timekeeping
  unknown: []
