track:
  version: 1.0
  lanesFirstWithLastConnected: true
  start:
    position: [0.0, 0.0, 0.0]
    orientation: [0.0, 0.0, -0.005]
  earthToTrack:
    position: [0.0, 0.0, 0.0]
    orientation: [0.0, 0.0, 0.0]
  left:
  - position: [0.407, 1.589, 0.0]
    class: blue
  - position: [4.376, 1.395, 0.0]
    class: blue
  - position: [9.19, 1.613, 0.0]
    class: blue
  - position: [13.433, 1.45, 0.0]
    class: blue
  - position: [16.94, 0.861, 0.0]
    class: blue
  - position: [21.931, -0.014, 0.0]
    class: blue
  - position: [26.014, -0.885, 0.0]
    class: blue
  - position: [28.1, -2.546, 0.0]
    class: blue
  - position: [29.975, -3.094, 0.0]
    class: blue
  - position: [32.301, -2.096, 0.0]
    class: blue
  - position: [34.875, -2.32, 0.0]
    class: blue
  - position: [37.689, -3.227, 0.0]
    class: blue
  - position: [39.395, -2.364, 0.0]
    class: blue
  - position: [41.283, -0.412, 0.0]
    class: blue
  - position: [44.071, 1.531, 0.0]
    class: blue
  - position: [44.539, 3.946, 0.0]
    class: blue
  - position: [44.321, 6.408, 0.0]
    class: blue
  - position: [42.471, 8.793, 0.0]
    class: blue
  - position: [38.956, 9.257, 0.0]
    class: blue
  - position: [34.864, 10.565, 0.0]
    class: blue
  - position: [30.202, 11.459, 0.0]
    class: blue
  - position: [26.117, 13.46, 0.0]
    class: blue
  - position: [22.671, 16.406, 0.0]
    class: blue
  - position: [20.591, 19.173, 0.0]
    class: blue
  - position: [19.085, 23.183, 0.0]
    class: blue
  - position: [18.083, 27.064, 0.0]
    class: blue
  - position: [17.167, 30.973, 0.0]
    class: blue
  - position: [16.407, 33.973, 0.0]
    class: blue
  - position: [14.93, 38.801, 0.0]
    class: blue
  - position: [13.079, 42.202, 0.0]
    class: blue
  - position: [10.655, 45.308, 0.0]
    class: blue
  - position: [7.479, 48.743, 0.0]
    class: blue
  - position: [4.721, 51.696, 0.0]
    class: blue
  - position: [0.751, 54.761, 0.0]
    class: blue
  - position: [-2.45, 56.457, 0.0]
    class: blue
  - position: [-6.849, 58.854, 0.0]
    class: blue
  - position: [-11.031, 59.469, 0.0]
    class: blue
  - position: [-15.123, 58.367, 0.0]
    class: blue
  - position: [-17.419, 56.558, 0.0]
    class: blue
  - position: [-19.504, 52.926, 0.0]
    class: blue
  - position: [-19.629, 49.835, 0.0]
    class: blue
  - position: [-21.918, 46.924, 0.0]
    class: blue
  - position: [-25.865, 44.11, 0.0]
    class: blue
  - position: [-28.773, 41.972, 0.0]
    class: blue
  - position: [-28.686, 39.716, 0.0]
    class: blue
  - position: [-27.484, 36.171, 0.0]
    class: blue
  - position: [-24.53, 33.796, 0.0]
    class: blue
  - position: [-21.627, 33.393, 0.0]
    class: blue
  - position: [-18.814, 35.467, 0.0]
    class: blue
  - position: [-15.629, 37.027, 0.0]
    class: blue
  - position: [-11.733, 37.232, 0.0]
    class: blue
  - position: [-8.491, 36.611, 0.0]
    class: blue
  - position: [-4.652, 34.802, 0.0]
    class: blue
  - position: [-1.917, 31.543, 0.0]
    class: blue
  - position: [-0.901, 29.161, 0.0]
    class: blue
  - position: [-0.143, 25.055, 0.0]
    class: blue
  - position: [-0.701, 21.515, 0.0]
    class: blue
  - position: [-2.63, 17.758, 0.0]
    class: blue
  - position: [-5.666, 14.804, 0.0]
    class: blue
  - position: [-8.473, 13.426, 0.0]
    class: blue
  - position: [-12.307, 11.526, 0.0]
    class: blue
  - position: [-16.518, 8.149, 0.0]
    class: blue
  - position: [-19.58, 7.091, 0.0]
    class: blue
  - position: [-20.74, 4.156, 0.0]
    class: blue
  - position: [-19.285, 1.789, 0.0]
    class: blue
  - position: [-15.093, 1.485, 0.0]
    class: blue
  - position: [-9.874, 1.707, 0.0]
    class: blue
  - position: [-4.903, 1.761, 0.0]
    class: blue
  right:
  - position: [3.83, -1.592, 0.0]
    class: yellow
  - position: [8.029, -1.526, 0.0]
    class: yellow
  - position: [13.198, -1.463, 0.0]
    class: yellow
  - position: [18.208, -2.197, 0.0]
    class: yellow
  - position: [22.697, -2.834, 0.0]
    class: yellow
  - position: [25.432, -4.651, 0.0]
    class: yellow
  - position: [28.698, -6.108, 0.0]
    class: yellow
  - position: [32.176, -5.445, 0.0]
    class: yellow
  - position: [35.37, -6.088, 0.0]
    class: yellow
  - position: [38.309, -6.427, 0.0]
    class: yellow
  - position: [40.827, -5.489, 0.0]
    class: yellow
  - position: [42.985, -3.506, 0.0]
    class: yellow
  - position: [45.667, -2.353, 0.0]
    class: yellow
  - position: [47.722, 0.919, 0.0]
    class: yellow
  - position: [47.898, 1.084, 0.0]
    class: yellow
  - position: [48.075, 4.855, 0.0]
    class: yellow
  - position: [47.273, 8.097, 0.0]
    class: yellow
  - position: [45.215, 10.681, 0.0]
    class: yellow
  - position: [42.151, 11.882, 0.0]
    class: yellow
  - position: [38.313, 12.498, 0.0]
    class: yellow
  - position: [34.034, 13.815, 0.0]
    class: yellow
  - position: [30.07, 15.109, 0.0]
    class: yellow
  - position: [26.323, 17.887, 0.0]
    class: yellow
  - position: [23.978, 21.802, 0.0]
    class: yellow
  - position: [22.845, 26.377, 0.0]
    class: yellow
  - position: [21.158, 31.321, 0.0]
    class: yellow
  - position: [19.706, 35.733, 0.0]
    class: yellow
  - position: [17.951, 40.301, 0.0]
    class: yellow
  - position: [15.837, 44.339, 0.0]
    class: yellow
  - position: [13.28, 48.131, 0.0]
    class: yellow
  - position: [9.873, 51.485, 0.0]
    class: yellow
  - position: [6.308, 54.702, 0.0]
    class: yellow
  - position: [3.262, 57.321, 0.0]
    class: yellow
  - position: [-0.916, 59.84, 0.0]
    class: yellow
  - position: [-4.808, 62.427, 0.0]
    class: yellow
  - position: [-9.101, 63.585, 0.0]
    class: yellow
  - position: [-13.538, 63.036, 0.0]
    class: yellow
  - position: [-16.758, 61.441, 0.0]
    class: yellow
  - position: [-19.643, 58.89, 0.0]
    class: yellow
  - position: [-22.046, 55.131, 0.0]
    class: yellow
  - position: [-22.464, 51.06, 0.0]
    class: yellow
  - position: [-25.601, 48.682, 0.0]
    class: yellow
  - position: [-29.998, 46.302, 0.0]
    class: yellow
  - position: [-32.198, 44.292, 0.0]
    class: yellow
  - position: [-33.312, 40.881, 0.0]
    class: yellow
  - position: [-32.539, 37.835, 0.0]
    class: yellow
  - position: [-30.819, 33.865, 0.0]
    class: yellow
  - position: [-27.927, 31.648, 0.0]
    class: yellow
  - position: [-24.283, 30.411, 0.0]
    class: yellow
  - position: [-20.19, 30.448, 0.0]
    class: yellow
  - position: [-17.283, 32.309, 0.0]
    class: yellow
  - position: [-14.485, 33.642, 0.0]
    class: yellow
  - position: [-10.078, 33.468, 0.0]
    class: yellow
  - position: [-6.607, 31.981, 0.0]
    class: yellow
  - position: [-3.885, 28.572, 0.0]
    class: yellow
  - position: [-2.886, 24.397, 0.0]
    class: yellow
  - position: [-4.134, 20.649, 0.0]
    class: yellow
  - position: [-6.243, 17.714, 0.0]
    class: yellow
  - position: [-10.653, 15.517, 0.0]
    class: yellow
  - position: [-14.715, 13.26, 0.0]
    class: yellow
  - position: [-19.014, 11.032, 0.0]
    class: yellow
  - position: [-22.349, 9.345, 0.0]
    class: yellow
  - position: [-24.066, 6.502, 0.0]
    class: yellow
  - position: [-24.004, 3.595, 0.0]
    class: yellow
  - position: [-22.837, 0.938, 0.0]
    class: yellow
  - position: [-19.874, -1.213, 0.0]
    class: yellow
  - position: [-16.124, -1.592, 0.0]
    class: yellow
  - position: [-10.932, -1.576, 0.0]
    class: yellow
  - position: [-6.101, -1.541, 0.0]
    class: yellow
  - position: [-0.967, -1.596, 0.0]
    class: yellow
  time_keeping:
  - position: [5.947, 3.411, 0.0]
    class: timekeeping
  - position: [6.062, -3.518, 0.0]
    class: timekeeping
  unknown:
  - position: [5.501, 1.419, 0.0]
    class: big-orange
  - position: [6.501, 1.396, 0.0]
    class: big-orange
  - position: [5.501, -1.55, 0.0]
    class: big-orange
  - position: [6.501, -1.497, 0.0]
    class: big-orange
