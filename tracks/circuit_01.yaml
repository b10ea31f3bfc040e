track:
  version: 1.0
  lanesFirstWithLastConnected: true
  start:
    position: [0.0, 0.0, 0.0]
    orientation: [0.0, 0.0, -0.0053]
  earthToTrack:
    position: [0.0, 0.0, 0.0]
    orientation: [0.0, 0.0, 0.0]
  left:
  - position: [2.082, 1.565, 0.0]
    class: blue
  - position: [10.104, 1.703, 0.0]
    class: blue
  - position: [12.669, 1.508, 0.0]
    class: blue
  - position: [15.083, 1.824, 0.0]
    class: blue
  - position: [17.503, 0.936, 0.0]
    class: blue
  - position: [19.163, -0.638, 0.0]
    class: blue
  - position: [20.559, -2.849, 0.0]
    class: blue
  - position: [22.463, -3.691, 0.0]
    class: blue
  - position: [25.362, -3.406, 0.0]
    class: blue
  - position: [27.195, -4.206, 0.0]
    class: blue
  - position: [29.185, -5.936, 0.0]
    class: blue
  - position: [30.344, -7.878, 0.0]
    class: blue
  - position: [30.865, -10.208, 0.0]
    class: blue
  - position: [30.222, -12.549, 0.0]
    class: blue
  - position: [30.067, -14.576, 0.0]
    class: blue
  - position: [31.697, -16.624, 0.0]
    class: blue
  - position: [33.656, -17.12, 0.0]
    class: blue
  - position: [35.675, -18.779, 0.0]
    class: blue
  - position: [37.097, -21.101, 0.0]
    class: blue
  - position: [37.359, -23.373, 0.0]
    class: blue
  - position: [36.719, -25.926, 0.0]
    class: blue
  - position: [37.605, -28.221, 0.0]
    class: blue
  - position: [39.731, -29.39, 0.0]
    class: blue
  - position: [41.975, -29.096, 0.0]
    class: blue
  - position: [43.589, -27.421, 0.0]
    class: blue
  - position: [43.701, -24.796, 0.0]
    class: blue
  - position: [42.273, -22.755, 0.0]
    class: blue
  - position: [41.052, -20.774, 0.0]
    class: blue
  - position: [39.623, -18.563, 0.0]
    class: blue
  - position: [38.387, -16.497, 0.0]
    class: blue
  - position: [37.052, -13.974, 0.0]
    class: blue
  - position: [36.657, -11.455, 0.0]
    class: blue
  - position: [36.452, -8.805, 0.0]
    class: blue
  - position: [36.779, -6.489, 0.0]
    class: blue
  - position: [37.42, -4.107, 0.0]
    class: blue
  - position: [38.998, -2.276, 0.0]
    class: blue
  - position: [40.923, -0.279, 0.0]
    class: blue
  - position: [41.038, 1.998, 0.0]
    class: blue
  - position: [39.919, 4.235, 0.0]
    class: blue
  - position: [39.729, 6.841, 0.0]
    class: blue
  - position: [40.527, 8.959, 0.0]
    class: blue
  - position: [41.984, 10.946, 0.0]
    class: blue
  - position: [42.45, 13.74, 0.0]
    class: blue
  - position: [41.102, 15.477, 0.0]
    class: blue
  - position: [39.76, 17.728, 0.0]
    class: blue
  - position: [39.207, 19.686, 0.0]
    class: blue
  - position: [39.501, 21.877, 0.0]
    class: blue
  - position: [39.686, 23.859, 0.0]
    class: blue
  - position: [38.6, 26.201, 0.0]
    class: blue
  - position: [36.925, 28.491, 0.0]
    class: blue
  - position: [35.384, 30.5, 0.0]
    class: blue
  - position: [33.531, 32.269, 0.0]
    class: blue
  - position: [31.04, 34.235, 0.0]
    class: blue
  - position: [28.488, 35.821, 0.0]
    class: blue
  - position: [26.05, 36.755, 0.0]
    class: blue
  - position: [23.492, 37.443, 0.0]
    class: blue
  - position: [20.901, 37.686, 0.0]
    class: blue
  - position: [18.517, 38.026, 0.0]
    class: blue
  - position: [15.843, 37.805, 0.0]
    class: blue
  - position: [13.373, 37.197, 0.0]
    class: blue
  - position: [10.941, 36.9, 0.0]
    class: blue
  - position: [10.404, 36.781, 0.0]
    class: blue
  - position: [8.778, 36.362, 0.0]
    class: blue
  - position: [6.228, 35.246, 0.0]
    class: blue
  - position: [4.113, 33.992, 0.0]
    class: blue
  - position: [2.297, 31.878, 0.0]
    class: blue
  - position: [1.499, 29.912, 0.0]
    class: blue
  - position: [0.605, 27.505, 0.0]
    class: blue
  - position: [-1.214, 25.866, 0.0]
    class: blue
  - position: [-2.702, 23.445, 0.0]
    class: blue
  - position: [-3.841, 21.176, 0.0]
    class: blue
  - position: [-6.35, 19.108, 0.0]
    class: blue
  - position: [-7.544, 16.924, 0.0]
    class: blue
  - position: [-9.348, 14.602, 0.0]
    class: blue
  - position: [-10.959, 12.898, 0.0]
    class: blue
  - position: [-13.143, 10.272, 0.0]
    class: blue
  - position: [-15.262, 8.383, 0.0]
    class: blue
  - position: [-15.907, 6.093, 0.0]
    class: blue
  - position: [-15.051, 3.859, 0.0]
    class: blue
  - position: [-12.905, 2.075, 0.0]
    class: blue
  - position: [-10.702, 1.714, 0.0]
    class: blue
  - position: [-8.324, 1.703, 0.0]
    class: blue
  - position: [-5.316, 1.598, 0.0]
    class: blue
  - position: [-3.128, 1.586, 0.0]
    class: blue
  - position: [-0.529, 1.496, 0.0]
    class: blue
  right:
  - position: [0.458, -1.599, 0.0]
    class: yellow
  - position: [2.655, -1.565, 0.0]
    class: yellow
  - position: [2.9, -1.691, 0.0]
    class: yellow
  - position: [9.241, -1.716, 0.0]
    class: yellow
  - position: [11.762, -1.782, 0.0]
    class: yellow
  - position: [14.53, -1.417, 0.0]
    class: yellow
  - position: [16.598, -3.004, 0.0]
    class: yellow
  - position: [17.692, -4.974, 0.0]
    class: yellow
  - position: [19.557, -6.339, 0.0]
    class: yellow
  - position: [21.073, -7.134, 0.0]
    class: yellow
  - position: [22.999, -7.199, 0.0]
    class: yellow
  - position: [24.673, -6.982, 0.0]
    class: yellow
  - position: [26.273, -7.911, 0.0]
    class: yellow
  - position: [26.385, -8.224, 0.0]
    class: yellow
  - position: [27.145, -9.794, 0.0]
    class: yellow
  - position: [26.686, -12.458, 0.0]
    class: yellow
  - position: [26.459, -14.568, 0.0]
    class: yellow
  - position: [26.798, -16.263, 0.0]
    class: yellow
  - position: [27.75, -18.0, 0.0]
    class: yellow
  - position: [29.325, -19.639, 0.0]
    class: yellow
  - position: [31.412, -20.284, 0.0]
    class: yellow
  - position: [33.091, -21.397, 0.0]
    class: yellow
  - position: [33.971, -22.891, 0.0]
    class: yellow
  - position: [33.694, -24.702, 0.0]
    class: yellow
  - position: [33.599, -27.449, 0.0]
    class: yellow
  - position: [34.662, -29.421, 0.0]
    class: yellow
  - position: [35.775, -30.706, 0.0]
    class: yellow
  - position: [37.159, -31.695, 0.0]
    class: yellow
  - position: [39.206, -32.464, 0.0]
    class: yellow
  - position: [41.984, -32.292, 0.0]
    class: yellow
  - position: [43.863, -31.496, 0.0]
    class: yellow
  - position: [45.175, -30.441, 0.0]
    class: yellow
  - position: [46.637, -28.301, 0.0]
    class: yellow
  - position: [47.233, -25.719, 0.0]
    class: yellow
  - position: [47.049, -24.014, 0.0]
    class: yellow
  - position: [46.359, -22.377, 0.0]
    class: yellow
  - position: [44.855, -20.51, 0.0]
    class: yellow
  - position: [43.768, -18.637, 0.0]
    class: yellow
  - position: [42.316, -16.618, 0.0]
    class: yellow
  - position: [41.114, -14.882, 0.0]
    class: yellow
  - position: [39.753, -11.62, 0.0]
    class: yellow
  - position: [39.662, -9.352, 0.0]
    class: yellow
  - position: [39.944, -6.85, 0.0]
    class: yellow
  - position: [40.79, -5.225, 0.0]
    class: yellow
  - position: [42.292, -4.25, 0.0]
    class: yellow
  - position: [44.081, -2.183, 0.0]
    class: yellow
  - position: [44.739, -0.117, 0.0]
    class: yellow
  - position: [45.019, 1.662, 0.0]
    class: yellow
  - position: [44.216, 4.485, 0.0]
    class: yellow
  - position: [43.736, 6.207, 0.0]
    class: yellow
  - position: [44.574, 7.788, 0.0]
    class: yellow
  - position: [46.003, 9.894, 0.0]
    class: yellow
  - position: [46.442, 11.809, 0.0]
    class: yellow
  - position: [46.544, 13.591, 0.0]
    class: yellow
  - position: [45.966, 15.605, 0.0]
    class: yellow
  - position: [44.128, 18.208, 0.0]
    class: yellow
  - position: [43.267, 20.156, 0.0]
    class: yellow
  - position: [43.881, 22.349, 0.0]
    class: yellow
  - position: [44.036, 24.565, 0.0]
    class: yellow
  - position: [43.058, 26.592, 0.0]
    class: yellow
  - position: [42.192, 28.383, 0.0]
    class: yellow
  - position: [41.056, 30.103, 0.0]
    class: yellow
  - position: [39.189, 32.712, 0.0]
    class: yellow
  - position: [37.692, 34.332, 0.0]
    class: yellow
  - position: [36.037, 35.885, 0.0]
    class: yellow
  - position: [33.077, 37.731, 0.0]
    class: yellow
  - position: [30.144, 39.308, 0.0]
    class: yellow
  - position: [27.387, 40.254, 0.0]
    class: yellow
  - position: [25.365, 40.692, 0.0]
    class: yellow
  - position: [22.353, 41.211, 0.0]
    class: yellow
  - position: [19.217, 41.373, 0.0]
    class: yellow
  - position: [17.148, 41.278, 0.0]
    class: yellow
  - position: [14.376, 40.708, 0.0]
    class: yellow
  - position: [11.267, 39.979, 0.0]
    class: yellow
  - position: [8.311, 39.363, 0.0]
    class: yellow
  - position: [6.449, 38.534, 0.0]
    class: yellow
  - position: [4.652, 37.649, 0.0]
    class: yellow
  - position: [2.992, 36.532, 0.0]
    class: yellow
  - position: [-0.628, 33.347, 0.0]
    class: yellow
  - position: [-1.646, 31.232, 0.0]
    class: yellow
  - position: [-2.441, 29.263, 0.0]
    class: yellow
  - position: [-2.578, 29.016, 0.0]
    class: yellow
  - position: [-4.276, 28.042, 0.0]
    class: yellow
  - position: [-5.215, 26.566, 0.0]
    class: yellow
  - position: [-6.1, 24.773, 0.0]
    class: yellow
  - position: [-6.863, 22.883, 0.0]
    class: yellow
  - position: [-8.826, 21.557, 0.0]
    class: yellow
  - position: [-9.826, 20.315, 0.0]
    class: yellow
  - position: [-10.515, 18.507, 0.0]
    class: yellow
  - position: [-12.279, 16.269, 0.0]
    class: yellow
  - position: [-14.034, 14.373, 0.0]
    class: yellow
  - position: [-15.63, 12.739, 0.0]
    class: yellow
  - position: [-17.356, 10.958, 0.0]
    class: yellow
  - position: [-19.014, 8.918, 0.0]
    class: yellow
  - position: [-19.386, 6.824, 0.0]
    class: yellow
  - position: [-19.191, 4.957, 0.0]
    class: yellow
  - position: [-18.332, 2.766, 0.0]
    class: yellow
  - position: [-17.044, 0.868, 0.0]
    class: yellow
  - position: [-15.477, -0.295, 0.0]
    class: yellow
  - position: [-13.831, -1.233, 0.0]
    class: yellow
  - position: [-11.262, -1.556, 0.0]
    class: yellow
  - position: [-8.834, -1.472, 0.0]
    class: yellow
  - position: [-5.567, -1.529, 0.0]
    class: yellow
  - position: [-3.142, -1.666, 0.0]
    class: yellow
  time_keeping:
  - position: [5.983, 3.597, 0.0]
    class: timekeeping
  - position: [6.02, -3.613, 0.0]
    class: timekeeping
  unknown:
  - position: [5.495, 1.59, 0.0]
    class: big-orange
  - position: [6.494, 1.606, 0.0]
    class: big-orange
  - position: [5.495, -1.61, 0.0]
    class: big-orange
  - position: [6.494, -1.613, 0.0]
    class: big-orange
