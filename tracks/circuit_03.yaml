track:
  version: 1.0
  lanesFirstWithLastConnected: true
  start:
    position: [0.0, 0.0, 0.0]
    orientation: [0.0, 0.0, 0.0066]
  earthToTrack:
    position: [0.0, 0.0, 0.0]
    orientation: [0.0, 0.0, 0.0]
  left:
  - position: [1.975, 1.444, 0.0]
    class: blue
  - position: [4.531, 1.502, 0.0]
    class: blue
  - position: [7.163, 1.432, 0.0]
    class: blue
  - position: [10.874, 1.589, 0.0]
    class: blue
  - position: [14.202, 1.564, 0.0]
    class: blue
  - position: [16.785, 0.497, 0.0]
    class: blue
  - position: [19.736, -1.075, 0.0]
    class: blue
  - position: [22.664, -2.393, 0.0]
    class: blue
  - position: [25.227, -1.802, 0.0]
    class: blue
  - position: [27.58, 1.047, 0.0]
    class: blue
  - position: [27.914, 1.499, 0.0]
    class: blue
  - position: [28.337, 3.14, 0.0]
    class: blue
  - position: [28.175, 5.962, 0.0]
    class: blue
  - position: [27.767, 8.56, 0.0]
    class: blue
  - position: [26.838, 10.941, 0.0]
    class: blue
  - position: [26.326, 13.711, 0.0]
    class: blue
  - position: [25.834, 16.4, 0.0]
    class: blue
  - position: [26.846, 18.977, 0.0]
    class: blue
  - position: [28.114, 21.555, 0.0]
    class: blue
  - position: [26.517, 24.043, 0.0]
    class: blue
  - position: [25.046, 26.063, 0.0]
    class: blue
  - position: [24.874, 28.91, 0.0]
    class: blue
  - position: [25.974, 32.063, 0.0]
    class: blue
  - position: [27.321, 33.451, 0.0]
    class: blue
  - position: [29.416, 35.373, 0.0]
    class: blue
  - position: [29.186, 38.053, 0.0]
    class: blue
  - position: [28.575, 40.621, 0.0]
    class: blue
  - position: [29.104, 43.183, 0.0]
    class: blue
  - position: [30.868, 45.868, 0.0]
    class: blue
  - position: [32.907, 46.672, 0.0]
    class: blue
  - position: [35.171, 47.135, 0.0]
    class: blue
  - position: [36.575, 49.184, 0.0]
    class: blue
  - position: [38.185, 51.029, 0.0]
    class: blue
  - position: [40.824, 52.449, 0.0]
    class: blue
  - position: [43.554, 52.637, 0.0]
    class: blue
  - position: [45.151, 54.185, 0.0]
    class: blue
  - position: [47.182, 56.128, 0.0]
    class: blue
  - position: [49.706, 57.844, 0.0]
    class: blue
  - position: [52.821, 58.645, 0.0]
    class: blue
  - position: [55.628, 58.716, 0.0]
    class: blue
  - position: [58.625, 57.923, 0.0]
    class: blue
  - position: [61.454, 56.531, 0.0]
    class: blue
  - position: [63.571, 54.317, 0.0]
    class: blue
  - position: [65.583, 51.204, 0.0]
    class: blue
  - position: [67.388, 48.867, 0.0]
    class: blue
  - position: [69.383, 47.622, 0.0]
    class: blue
  - position: [71.715, 47.091, 0.0]
    class: blue
  - position: [74.395, 47.724, 0.0]
    class: blue
  - position: [76.677, 49.76, 0.0]
    class: blue
  - position: [77.728, 52.131, 0.0]
    class: blue
  - position: [77.936, 55.052, 0.0]
    class: blue
  - position: [75.517, 57.161, 0.0]
    class: blue
  - position: [73.134, 56.427, 0.0]
    class: blue
  - position: [71.097, 56.875, 0.0]
    class: blue
  - position: [68.88, 57.826, 0.0]
    class: blue
  - position: [66.315, 59.44, 0.0]
    class: blue
  - position: [64.648, 61.338, 0.0]
    class: blue
  - position: [61.826, 62.567, 0.0]
    class: blue
  - position: [58.936, 63.038, 0.0]
    class: blue
  - position: [56.585, 64.353, 0.0]
    class: blue
  - position: [55.162, 66.086, 0.0]
    class: blue
  - position: [54.216, 68.321, 0.0]
    class: blue
  - position: [52.517, 69.791, 0.0]
    class: blue
  - position: [50.228, 70.13, 0.0]
    class: blue
  - position: [47.791, 69.272, 0.0]
    class: blue
  - position: [44.828, 68.778, 0.0]
    class: blue
  - position: [41.369, 69.311, 0.0]
    class: blue
  - position: [38.187, 69.705, 0.0]
    class: blue
  - position: [34.45, 69.804, 0.0]
    class: blue
  - position: [31.303, 69.887, 0.0]
    class: blue
  - position: [28.404, 69.962, 0.0]
    class: blue
  - position: [25.122, 69.99, 0.0]
    class: blue
  - position: [22.045, 69.918, 0.0]
    class: blue
  - position: [19.333, 69.85, 0.0]
    class: blue
  - position: [19.126, 69.752, 0.0]
    class: blue
  - position: [15.646, 69.715, 0.0]
    class: blue
  - position: [12.307, 69.484, 0.0]
    class: blue
  - position: [9.022, 69.546, 0.0]
    class: blue
  - position: [5.17, 69.167, 0.0]
    class: blue
  - position: [1.66, 69.173, 0.0]
    class: blue
  - position: [-0.883, 68.992, 0.0]
    class: blue
  - position: [-3.658, 68.886, 0.0]
    class: blue
  - position: [-6.4, 68.862, 0.0]
    class: blue
  - position: [-9.333, 68.806, 0.0]
    class: blue
  - position: [-11.937, 68.507, 0.0]
    class: blue
  - position: [-14.548, 68.156, 0.0]
    class: blue
  - position: [-17.822, 66.959, 0.0]
    class: blue
  - position: [-20.883, 65.449, 0.0]
    class: blue
  - position: [-23.668, 63.911, 0.0]
    class: blue
  - position: [-26.063, 61.769, 0.0]
    class: blue
  - position: [-28.154, 59.622, 0.0]
    class: blue
  - position: [-30.187, 56.677, 0.0]
    class: blue
  - position: [-31.381, 54.087, 0.0]
    class: blue
  - position: [-33.053, 50.547, 0.0]
    class: blue
  - position: [-33.447, 47.535, 0.0]
    class: blue
  - position: [-32.428, 43.561, 0.0]
    class: blue
  - position: [-31.087, 41.258, 0.0]
    class: blue
  - position: [-30.142, 38.553, 0.0]
    class: blue
  - position: [-29.829, 35.57, 0.0]
    class: blue
  - position: [-30.277, 31.905, 0.0]
    class: blue
  - position: [-31.406, 29.168, 0.0]
    class: blue
  - position: [-33.154, 26.483, 0.0]
    class: blue
  - position: [-33.821, 23.967, 0.0]
    class: blue
  - position: [-33.952, 21.406, 0.0]
    class: blue
  - position: [-33.365, 18.594, 0.0]
    class: blue
  - position: [-31.902, 15.865, 0.0]
    class: blue
  - position: [-29.904, 14.045, 0.0]
    class: blue
  - position: [-27.473, 12.821, 0.0]
    class: blue
  - position: [-24.638, 11.988, 0.0]
    class: blue
  - position: [-21.493, 12.008, 0.0]
    class: blue
  - position: [-18.98, 11.727, 0.0]
    class: blue
  - position: [-16.345, 11.057, 0.0]
    class: blue
  - position: [-13.086, 9.175, 0.0]
    class: blue
  - position: [-10.986, 6.857, 0.0]
    class: blue
  - position: [-9.547, 4.652, 0.0]
    class: blue
  - position: [-6.877, 2.769, 0.0]
    class: blue
  - position: [-4.281, 1.795, 0.0]
    class: blue
  - position: [-0.742, 1.683, 0.0]
    class: blue
  right:
  - position: [0.7, -1.348, 0.0]
    class: yellow
  - position: [3.813, -1.476, 0.0]
    class: yellow
  - position: [6.938, -1.333, 0.0]
    class: yellow
  - position: [10.233, -1.586, 0.0]
    class: yellow
  - position: [13.207, -1.314, 0.0]
    class: yellow
  - position: [15.147, -2.15, 0.0]
    class: yellow
  - position: [17.761, -3.769, 0.0]
    class: yellow
  - position: [19.952, -5.007, 0.0]
    class: yellow
  - position: [22.255, -5.466, 0.0]
    class: yellow
  - position: [24.255, -5.14, 0.0]
    class: yellow
  - position: [26.484, -4.353, 0.0]
    class: yellow
  - position: [28.326, -2.953, 0.0]
    class: yellow
  - position: [29.717, -1.025, 0.0]
    class: yellow
  - position: [30.741, 1.231, 0.0]
    class: yellow
  - position: [31.34, 3.359, 0.0]
    class: yellow
  - position: [31.239, 5.662, 0.0]
    class: yellow
  - position: [30.708, 8.268, 0.0]
    class: yellow
  - position: [30.101, 11.148, 0.0]
    class: yellow
  - position: [29.427, 13.865, 0.0]
    class: yellow
  - position: [28.965, 16.118, 0.0]
    class: yellow
  - position: [29.892, 17.629, 0.0]
    class: yellow
  - position: [30.935, 19.254, 0.0]
    class: yellow
  - position: [31.576, 21.168, 0.0]
    class: yellow
  - position: [31.42, 23.042, 0.0]
    class: yellow
  - position: [30.932, 24.943, 0.0]
    class: yellow
  - position: [29.75, 26.206, 0.0]
    class: yellow
  - position: [28.541, 27.572, 0.0]
    class: yellow
  - position: [28.231, 29.384, 0.0]
    class: yellow
  - position: [28.892, 30.896, 0.0]
    class: yellow
  - position: [30.45, 31.469, 0.0]
    class: yellow
  - position: [31.822, 32.892, 0.0]
    class: yellow
  - position: [32.593, 34.464, 0.0]
    class: yellow
  - position: [32.895, 36.188, 0.0]
    class: yellow
  - position: [32.672, 38.053, 0.0]
    class: yellow
  - position: [31.93, 39.941, 0.0]
    class: yellow
  - position: [31.907, 41.677, 0.0]
    class: yellow
  - position: [32.526, 42.983, 0.0]
    class: yellow
  - position: [34.703, 43.502, 0.0]
    class: yellow
  - position: [36.32, 43.737, 0.0]
    class: yellow
  - position: [36.599, 43.915, 0.0]
    class: yellow
  - position: [38.006, 44.97, 0.0]
    class: yellow
  - position: [39.53, 46.775, 0.0]
    class: yellow
  - position: [41.401, 48.227, 0.0]
    class: yellow
  - position: [43.548, 48.676, 0.0]
    class: yellow
  - position: [45.34, 49.059, 0.0]
    class: yellow
  - position: [46.948, 50.068, 0.0]
    class: yellow
  - position: [48.242, 51.608, 0.0]
    class: yellow
  - position: [49.478, 53.152, 0.0]
    class: yellow
  - position: [51.453, 54.48, 0.0]
    class: yellow
  - position: [53.869, 54.682, 0.0]
    class: yellow
  - position: [56.523, 54.662, 0.0]
    class: yellow
  - position: [58.798, 53.923, 0.0]
    class: yellow
  - position: [60.687, 52.717, 0.0]
    class: yellow
  - position: [62.399, 50.602, 0.0]
    class: yellow
  - position: [64.037, 47.829, 0.0]
    class: yellow
  - position: [66.062, 46.04, 0.0]
    class: yellow
  - position: [67.931, 44.895, 0.0]
    class: yellow
  - position: [70.185, 44.029, 0.0]
    class: yellow
  - position: [72.282, 43.68, 0.0]
    class: yellow
  - position: [74.709, 44.002, 0.0]
    class: yellow
  - position: [76.932, 45.069, 0.0]
    class: yellow
  - position: [78.73, 46.32, 0.0]
    class: yellow
  - position: [79.968, 48.054, 0.0]
    class: yellow
  - position: [80.906, 49.917, 0.0]
    class: yellow
  - position: [81.578, 52.007, 0.0]
    class: yellow
  - position: [81.607, 54.155, 0.0]
    class: yellow
  - position: [81.392, 56.284, 0.0]
    class: yellow
  - position: [80.232, 58.185, 0.0]
    class: yellow
  - position: [79.016, 59.743, 0.0]
    class: yellow
  - position: [77.276, 60.718, 0.0]
    class: yellow
  - position: [75.272, 61.027, 0.0]
    class: yellow
  - position: [73.224, 60.294, 0.0]
    class: yellow
  - position: [71.183, 60.579, 0.0]
    class: yellow
  - position: [68.747, 61.907, 0.0]
    class: yellow
  - position: [66.764, 63.575, 0.0]
    class: yellow
  - position: [64.886, 64.901, 0.0]
    class: yellow
  - position: [63.045, 65.604, 0.0]
    class: yellow
  - position: [60.905, 65.642, 0.0]
    class: yellow
  - position: [58.867, 66.474, 0.0]
    class: yellow
  - position: [57.828, 67.986, 0.0]
    class: yellow
  - position: [56.917, 69.72, 0.0]
    class: yellow
  - position: [55.768, 71.195, 0.0]
    class: yellow
  - position: [54.07, 72.492, 0.0]
    class: yellow
  - position: [52.099, 73.188, 0.0]
    class: yellow
  - position: [49.819, 73.305, 0.0]
    class: yellow
  - position: [48.087, 72.76, 0.0]
    class: yellow
  - position: [46.232, 72.019, 0.0]
    class: yellow
  - position: [43.982, 71.83, 0.0]
    class: yellow
  - position: [41.208, 72.351, 0.0]
    class: yellow
  - position: [38.292, 72.862, 0.0]
    class: yellow
  - position: [35.264, 73.192, 0.0]
    class: yellow
  - position: [32.626, 73.332, 0.0]
    class: yellow
  - position: [29.822, 73.198, 0.0]
    class: yellow
  - position: [26.732, 73.025, 0.0]
    class: yellow
  - position: [23.894, 72.744, 0.0]
    class: yellow
  - position: [20.406, 72.749, 0.0]
    class: yellow
  - position: [17.023, 72.467, 0.0]
    class: yellow
  - position: [14.014, 72.615, 0.0]
    class: yellow
  - position: [11.174, 72.446, 0.0]
    class: yellow
  - position: [8.297, 72.492, 0.0]
    class: yellow
  - position: [5.261, 72.401, 0.0]
    class: yellow
  - position: [2.195, 72.409, 0.0]
    class: yellow
  - position: [-0.713, 72.148, 0.0]
    class: yellow
  - position: [-3.641, 72.447, 0.0]
    class: yellow
  - position: [-6.855, 72.417, 0.0]
    class: yellow
  - position: [-10.102, 72.392, 0.0]
    class: yellow
  - position: [-13.091, 71.914, 0.0]
    class: yellow
  - position: [-15.579, 71.551, 0.0]
    class: yellow
  - position: [-18.396, 70.37, 0.0]
    class: yellow
  - position: [-21.271, 69.443, 0.0]
    class: yellow
  - position: [-24.046, 67.953, 0.0]
    class: yellow
  - position: [-26.488, 66.225, 0.0]
    class: yellow
  - position: [-28.793, 64.073, 0.0]
    class: yellow
  - position: [-30.609, 62.144, 0.0]
    class: yellow
  - position: [-32.219, 59.561, 0.0]
    class: yellow
  - position: [-33.981, 56.897, 0.0]
    class: yellow
  - position: [-35.225, 54.064, 0.0]
    class: yellow
  - position: [-36.241, 51.349, 0.0]
    class: yellow
  - position: [-36.461, 48.684, 0.0]
    class: yellow
  - position: [-36.281, 45.866, 0.0]
    class: yellow
  - position: [-35.287, 43.344, 0.0]
    class: yellow
  - position: [-34.182, 40.944, 0.0]
    class: yellow
  - position: [-33.111, 39.002, 0.0]
    class: yellow
  - position: [-32.759, 36.626, 0.0]
    class: yellow
  - position: [-32.791, 33.952, 0.0]
    class: yellow
  - position: [-33.507, 31.266, 0.0]
    class: yellow
  - position: [-34.894, 29.256, 0.0]
    class: yellow
  - position: [-36.314, 27.118, 0.0]
    class: yellow
  - position: [-36.849, 24.44, 0.0]
    class: yellow
  - position: [-36.9, 21.491, 0.0]
    class: yellow
  - position: [-36.487, 18.761, 0.0]
    class: yellow
  - position: [-35.462, 16.398, 0.0]
    class: yellow
  - position: [-34.129, 14.202, 0.0]
    class: yellow
  - position: [-32.69, 12.444, 0.0]
    class: yellow
  - position: [-30.93, 11.398, 0.0]
    class: yellow
  - position: [-28.631, 10.003, 0.0]
    class: yellow
  - position: [-26.425, 9.407, 0.0]
    class: yellow
  - position: [-24.066, 8.952, 0.0]
    class: yellow
  - position: [-21.761, 9.284, 0.0]
    class: yellow
  - position: [-19.526, 8.968, 0.0]
    class: yellow
  - position: [-17.002, 8.418, 0.0]
    class: yellow
  - position: [-14.825, 6.729, 0.0]
    class: yellow
  - position: [-13.016, 4.732, 0.0]
    class: yellow
  - position: [-11.318, 2.324, 0.0]
    class: yellow
  - position: [-9.584, 1.024, 0.0]
    class: yellow
  - position: [-7.387, -0.441, 0.0]
    class: yellow
  - position: [-4.798, -1.308, 0.0]
    class: yellow
  - position: [-2.22, -1.597, 0.0]
    class: yellow
  time_keeping:
  - position: [5.986, 3.392, 0.0]
    class: timekeeping
  - position: [6.012, -3.408, 0.0]
    class: timekeeping
  unknown: []
