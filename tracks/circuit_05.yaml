track:
  version: 1.0
  lanesFirstWithLastConnected: true
  start:
    position: [0.0, 0.0, 0.0]
    orientation: [0.0, 0.0, 0.0277]
  earthToTrack:
    position: [0.0, 0.0, 0.0]
    orientation: [0.0, 0.0, 0.0]
  left:
  - position: [1.07, 2.015, 0.0]
    class: blue
  - position: [8.594, 1.767, 0.0]
    class: blue
  - position: [13.57, 1.721, 0.0]
    class: blue
  - position: [18.919, 1.935, 0.0]
    class: blue
  - position: [24.266, 1.979, 0.0]
    class: blue
  - position: [28.942, 1.629, 0.0]
    class: blue
  - position: [34.294, 1.591, 0.0]
    class: blue
  - position: [39.646, 1.666, 0.0]
    class: blue
  - position: [43.922, 1.846, 0.0]
    class: blue
  - position: [48.814, 1.757, 0.0]
    class: blue
  - position: [52.597, -0.415, 0.0]
    class: blue
  - position: [57.198, -0.822, 0.0]
    class: blue
  - position: [61.268, 1.441, 0.0]
    class: blue
  - position: [63.503, 5.746, 0.0]
    class: blue
  - position: [65.129, 9.911, 0.0]
    class: blue
  - position: [66.537, 13.255, 0.0]
    class: blue
  - position: [65.867, 17.715, 0.0]
    class: blue
  - position: [62.33, 19.93, 0.0]
    class: blue
  - position: [61.053, 24.207, 0.0]
    class: blue
  - position: [60.262, 27.777, 0.0]
    class: blue
  - position: [58.044, 32.224, 0.0]
    class: blue
  - position: [54.92, 36.162, 0.0]
    class: blue
  - position: [51.541, 38.998, 0.0]
    class: blue
  - position: [47.718, 42.534, 0.0]
    class: blue
  - position: [44.064, 43.368, 0.0]
    class: blue
  - position: [41.788, 41.639, 0.0]
    class: blue
  - position: [42.242, 37.255, 0.0]
    class: blue
  - position: [42.824, 32.488, 0.0]
    class: blue
  - position: [42.635, 27.837, 0.0]
    class: blue
  - position: [40.518, 23.383, 0.0]
    class: blue
  - position: [38.413, 20.104, 0.0]
    class: blue
  - position: [34.84, 16.705, 0.0]
    class: blue
  - position: [31.934, 14.866, 0.0]
    class: blue
  - position: [27.225, 13.463, 0.0]
    class: blue
  - position: [22.05, 13.421, 0.0]
    class: blue
  - position: [17.674, 13.909, 0.0]
    class: blue
  - position: [15.176, 10.698, 0.0]
    class: blue
  - position: [12.332, 8.789, 0.0]
    class: blue
  - position: [8.186, 8.223, 0.0]
    class: blue
  - position: [4.93, 10.811, 0.0]
    class: blue
  - position: [0.883, 10.867, 0.0]
    class: blue
  - position: [-0.763, 7.217, 0.0]
    class: blue
  - position: [-3.874, 4.312, 0.0]
    class: blue
  - position: [-8.046, 3.308, 0.0]
    class: blue
  - position: [-11.118, 4.778, 0.0]
    class: blue
  - position: [-15.059, 3.589, 0.0]
    class: blue
  - position: [-15.787, -0.548, 0.0]
    class: blue
  - position: [-17.622, -2.565, 0.0]
    class: blue
  - position: [-21.829, -4.596, 0.0]
    class: blue
  - position: [-22.85, -8.498, 0.0]
    class: blue
  - position: [-19.52, -9.366, 0.0]
    class: blue
  - position: [-17.406, -4.958, 0.0]
    class: blue
  - position: [-15.161, -0.933, 0.0]
    class: blue
  - position: [-12.046, 2.018, 0.0]
    class: blue
  - position: [-7.504, 1.782, 0.0]
    class: blue
  - position: [-3.9, 1.999, 0.0]
    class: blue
  right:
  - position: [9.901, -1.431, 0.0]
    class: yellow
  - position: [14.293, -1.497, 0.0]
    class: yellow
  - position: [19.193, -1.754, 0.0]
    class: yellow
  - position: [23.202, -2.084, 0.0]
    class: yellow
  - position: [27.496, -2.165, 0.0]
    class: yellow
  - position: [32.856, -1.764, 0.0]
    class: yellow
  - position: [38.186, -1.768, 0.0]
    class: yellow
  - position: [43.527, -1.773, 0.0]
    class: yellow
  - position: [47.824, -2.002, 0.0]
    class: yellow
  - position: [51.373, -4.554, 0.0]
    class: yellow
  - position: [55.471, -5.474, 0.0]
    class: yellow
  - position: [59.707, -4.848, 0.0]
    class: yellow
  - position: [62.96, -2.967, 0.0]
    class: yellow
  - position: [65.825, 0.217, 0.0]
    class: yellow
  - position: [67.0, 4.251, 0.0]
    class: yellow
  - position: [68.351, 8.67, 0.0]
    class: yellow
  - position: [69.781, 13.028, 0.0]
    class: yellow
  - position: [69.606, 17.238, 0.0]
    class: yellow
  - position: [67.732, 20.948, 0.0]
    class: yellow
  - position: [65.432, 23.611, 0.0]
    class: yellow
  - position: [65.433, 28.07, 0.0]
    class: yellow
  - position: [64.07, 31.945, 0.0]
    class: yellow
  - position: [61.557, 35.884, 0.0]
    class: yellow
  - position: [59.269, 38.717, 0.0]
    class: yellow
  - position: [56.117, 41.267, 0.0]
    class: yellow
  - position: [51.638, 44.178, 0.0]
    class: yellow
  - position: [48.249, 46.954, 0.0]
    class: yellow
  - position: [44.597, 47.306, 0.0]
    class: yellow
  - position: [41.759, 46.428, 0.0]
    class: yellow
  - position: [39.244, 44.499, 0.0]
    class: yellow
  - position: [37.726, 41.545, 0.0]
    class: yellow
  - position: [38.031, 37.076, 0.0]
    class: yellow
  - position: [38.584, 31.879, 0.0]
    class: yellow
  - position: [37.809, 27.28, 0.0]
    class: yellow
  - position: [35.798, 23.455, 0.0]
    class: yellow
  - position: [32.495, 20.225, 0.0]
    class: yellow
  - position: [28.705, 18.255, 0.0]
    class: yellow
  - position: [24.14, 17.85, 0.0]
    class: yellow
  - position: [20.051, 17.32, 0.0]
    class: yellow
  - position: [15.824, 16.96, 0.0]
    class: yellow
  - position: [13.311, 14.643, 0.0]
    class: yellow
  - position: [10.829, 12.108, 0.0]
    class: yellow
  - position: [7.973, 13.014, 0.0]
    class: yellow
  - position: [5.533, 15.066, 0.0]
    class: yellow
  - position: [1.821, 15.11, 0.0]
    class: yellow
  - position: [-0.909, 14.073, 0.0]
    class: yellow
  - position: [-3.523, 11.447, 0.0]
    class: yellow
  - position: [-4.453, 8.907, 0.0]
    class: yellow
  - position: [-7.901, 7.96, 0.0]
    class: yellow
  - position: [-10.777, 9.676, 0.0]
    class: yellow
  - position: [-14.478, 9.169, 0.0]
    class: yellow
  - position: [-17.625, 7.111, 0.0]
    class: yellow
  - position: [-19.249, 4.642, 0.0]
    class: yellow
  - position: [-19.312, 1.683, 0.0]
    class: yellow
  - position: [-22.617, -0.532, 0.0]
    class: yellow
  - position: [-25.491, -3.02, 0.0]
    class: yellow
  - position: [-26.697, -5.8, 0.0]
    class: yellow
  - position: [-26.974, -8.899, 0.0]
    class: yellow
  - position: [-25.529, -11.779, 0.0]
    class: yellow
  - position: [-22.767, -13.628, 0.0]
    class: yellow
  - position: [-19.452, -13.742, 0.0]
    class: yellow
  - position: [-16.732, -12.208, 0.0]
    class: yellow
  - position: [-14.896, -8.398, 0.0]
    class: yellow
  - position: [-12.03, -4.036, 0.0]
    class: yellow
  - position: [-9.329, -2.009, 0.0]
    class: yellow
  - position: [-4.72, -2.235, 0.0]
    class: yellow
  - position: [-0.035, -1.781, 0.0]
    class: yellow
  time_keeping:
  - position: [5.947, 3.758, 0.0]
    class: timekeeping
  - position: [6.049, -3.577, 0.0]
    class: timekeeping
  unknown:
  - position: [5.496, 1.765, 0.0]
    class: big-orange
  - position: [6.495, 1.744, 0.0]
    class: big-orange
  - position: [5.496, -1.608, 0.0]
    class: big-orange
  - position: [6.495, -1.559, 0.0]
    class: big-orange
