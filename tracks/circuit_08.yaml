track:
  version: 1.0
  lanesFirstWithLastConnected: true
  start:
    position: [0.0, 0.0, 0.0]
    orientation: [0.0, 0.0, 0.0098]
  earthToTrack:
    position: [0.0, 0.0, 0.0]
    orientation: [0.0, 0.0, 0.0]
  left:
  - position: [2.404, 1.859, 0.0]
    class: blue
  - position: [6.732, 2.002, 0.0]
    class: blue
  - position: [8.925, 1.782, 0.0]
    class: blue
  - position: [11.877, 1.906, 0.0]
    class: blue
  - position: [16.585, 2.134, 0.0]
    class: blue
  - position: [18.778, 2.239, 0.0]
    class: blue
  - position: [22.138, 1.656, 0.0]
    class: blue
  - position: [25.428, 1.553, 0.0]
    class: blue
  - position: [28.41, 2.057, 0.0]
    class: blue
  - position: [31.947, 2.274, 0.0]
    class: blue
  - position: [34.896, 2.586, 0.0]
    class: blue
  - position: [38.101, 2.466, 0.0]
    class: blue
  - position: [41.933, 2.358, 0.0]
    class: blue
  - position: [44.937, 2.603, 0.0]
    class: blue
  - position: [48.723, 2.303, 0.0]
    class: blue
  - position: [51.738, 2.377, 0.0]
    class: blue
  - position: [53.988, 2.013, 0.0]
    class: blue
  - position: [56.855, 1.928, 0.0]
    class: blue
  - position: [60.431, 2.061, 0.0]
    class: blue
  - position: [63.294, 1.918, 0.0]
    class: blue
  - position: [66.467, 1.624, 0.0]
    class: blue
  - position: [69.914, 1.707, 0.0]
    class: blue
  - position: [72.185, 1.675, 0.0]
    class: blue
  - position: [76.141, 2.008, 0.0]
    class: blue
  - position: [79.792, 1.824, 0.0]
    class: blue
  - position: [82.995, 1.811, 0.0]
    class: blue
  - position: [86.156, 2.021, 0.0]
    class: blue
  - position: [89.773, 1.882, 0.0]
    class: blue
  - position: [92.771, 1.806, 0.0]
    class: blue
  - position: [95.524, 2.025, 0.0]
    class: blue
  - position: [98.874, 1.871, 0.0]
    class: blue
  - position: [101.706, 2.363, 0.0]
    class: blue
  - position: [103.638, 2.325, 0.0]
    class: blue
  - position: [105.725, 1.59, 0.0]
    class: blue
  - position: [107.357, 0.024, 0.0]
    class: blue
  - position: [108.502, -1.902, 0.0]
    class: blue
  - position: [108.839, -3.812, 0.0]
    class: blue
  - position: [108.62, -7.158, 0.0]
    class: blue
  - position: [106.822, -10.508, 0.0]
    class: blue
  - position: [105.404, -12.413, 0.0]
    class: blue
  - position: [103.278, -14.039, 0.0]
    class: blue
  - position: [101.257, -14.585, 0.0]
    class: blue
  - position: [97.72, -15.009, 0.0]
    class: blue
  - position: [94.671, -15.61, 0.0]
    class: blue
  - position: [91.686, -15.969, 0.0]
    class: blue
  - position: [87.799, -15.94, 0.0]
    class: blue
  - position: [84.462, -16.05, 0.0]
    class: blue
  - position: [81.514, -16.594, 0.0]
    class: blue
  - position: [78.615, -17.072, 0.0]
    class: blue
  - position: [75.694, -17.433, 0.0]
    class: blue
  - position: [71.329, -17.648, 0.0]
    class: blue
  - position: [69.071, -18.44, 0.0]
    class: blue
  - position: [66.257, -17.951, 0.0]
    class: blue
  - position: [63.39, -16.874, 0.0]
    class: blue
  - position: [62.059, -15.287, 0.0]
    class: blue
  - position: [60.868, -13.088, 0.0]
    class: blue
  - position: [59.493, -10.699, 0.0]
    class: blue
  - position: [56.678, -9.781, 0.0]
    class: blue
  - position: [54.267, -9.279, 0.0]
    class: blue
  - position: [50.462, -10.805, 0.0]
    class: blue
  - position: [47.785, -11.513, 0.0]
    class: blue
  - position: [44.663, -12.654, 0.0]
    class: blue
  - position: [41.342, -14.091, 0.0]
    class: blue
  - position: [38.073, -15.868, 0.0]
    class: blue
  - position: [34.561, -17.287, 0.0]
    class: blue
  - position: [31.906, -18.711, 0.0]
    class: blue
  - position: [29.156, -19.452, 0.0]
    class: blue
  - position: [26.2, -20.776, 0.0]
    class: blue
  - position: [22.951, -22.219, 0.0]
    class: blue
  - position: [20.82, -23.197, 0.0]
    class: blue
  - position: [17.736, -24.401, 0.0]
    class: blue
  - position: [14.888, -24.654, 0.0]
    class: blue
  - position: [11.923, -24.044, 0.0]
    class: blue
  - position: [9.905, -23.034, 0.0]
    class: blue
  - position: [7.409, -22.824, 0.0]
    class: blue
  - position: [5.108, -24.463, 0.0]
    class: blue
  - position: [2.41, -25.871, 0.0]
    class: blue
  - position: [-0.128, -25.922, 0.0]
    class: blue
  - position: [-2.83, -25.976, 0.0]
    class: blue
  - position: [-5.816, -25.322, 0.0]
    class: blue
  - position: [-8.017, -24.55, 0.0]
    class: blue
  - position: [-10.242, -22.932, 0.0]
    class: blue
  - position: [-11.885, -21.114, 0.0]
    class: blue
  - position: [-13.492, -19.295, 0.0]
    class: blue
  - position: [-14.41, -17.564, 0.0]
    class: blue
  - position: [-15.22, -14.211, 0.0]
    class: blue
  - position: [-15.719, -12.032, 0.0]
    class: blue
  - position: [-15.412, -8.27, 0.0]
    class: blue
  - position: [-14.532, -5.475, 0.0]
    class: blue
  - position: [-13.248, -3.778, 0.0]
    class: blue
  - position: [-11.349, -1.442, 0.0]
    class: blue
  - position: [-9.125, -0.234, 0.0]
    class: blue
  - position: [-7.087, 1.153, 0.0]
    class: blue
  - position: [-2.794, 1.789, 0.0]
    class: blue
  - position: [-0.441, 1.807, 0.0]
    class: blue
  right:
  - position: [1.784, -1.644, 0.0]
    class: yellow
  - position: [4.266, -1.502, 0.0]
    class: yellow
  - position: [9.019, -1.968, 0.0]
    class: yellow
  - position: [12.361, -2.449, 0.0]
    class: yellow
  - position: [14.983, -2.506, 0.0]
    class: yellow
  - position: [17.171, -2.011, 0.0]
    class: yellow
  - position: [20.487, -1.94, 0.0]
    class: yellow
  - position: [24.681, -1.907, 0.0]
    class: yellow
  - position: [27.847, -1.847, 0.0]
    class: yellow
  - position: [31.798, -2.201, 0.0]
    class: yellow
  - position: [34.266, -2.473, 0.0]
    class: yellow
  - position: [38.753, -2.481, 0.0]
    class: yellow
  - position: [42.223, -2.578, 0.0]
    class: yellow
  - position: [45.217, -2.719, 0.0]
    class: yellow
  - position: [47.411, -2.65, 0.0]
    class: yellow
  - position: [50.493, -2.325, 0.0]
    class: yellow
  - position: [54.008, -2.092, 0.0]
    class: yellow
  - position: [57.245, -2.037, 0.0]
    class: yellow
  - position: [62.043, -1.948, 0.0]
    class: yellow
  - position: [66.282, -1.771, 0.0]
    class: yellow
  - position: [71.665, -1.777, 0.0]
    class: yellow
  - position: [73.854, -1.59, 0.0]
    class: yellow
  - position: [77.189, -1.649, 0.0]
    class: yellow
  - position: [81.392, -2.002, 0.0]
    class: yellow
  - position: [86.777, -1.753, 0.0]
    class: yellow
  - position: [89.534, -1.933, 0.0]
    class: yellow
  - position: [93.614, -1.649, 0.0]
    class: yellow
  - position: [97.335, -1.837, 0.0]
    class: yellow
  - position: [99.714, -1.969, 0.0]
    class: yellow
  - position: [102.428, -1.915, 0.0]
    class: yellow
  - position: [103.862, -3.321, 0.0]
    class: yellow
  - position: [103.971, -5.278, 0.0]
    class: yellow
  - position: [102.659, -8.507, 0.0]
    class: yellow
  - position: [100.119, -10.062, 0.0]
    class: yellow
  - position: [96.13, -10.463, 0.0]
    class: yellow
  - position: [93.256, -11.38, 0.0]
    class: yellow
  - position: [89.278, -11.665, 0.0]
    class: yellow
  - position: [85.748, -11.972, 0.0]
    class: yellow
  - position: [83.368, -12.568, 0.0]
    class: yellow
  - position: [78.391, -12.988, 0.0]
    class: yellow
  - position: [75.749, -13.889, 0.0]
    class: yellow
  - position: [71.395, -14.167, 0.0]
    class: yellow
  - position: [69.0, -14.916, 0.0]
    class: yellow
  - position: [66.789, -14.88, 0.0]
    class: yellow
  - position: [64.806, -13.095, 0.0]
    class: yellow
  - position: [63.996, -10.85, 0.0]
    class: yellow
  - position: [61.633, -7.389, 0.0]
    class: yellow
  - position: [59.566, -6.328, 0.0]
    class: yellow
  - position: [56.028, -5.542, 0.0]
    class: yellow
  - position: [53.709, -5.68, 0.0]
    class: yellow
  - position: [50.717, -6.95, 0.0]
    class: yellow
  - position: [48.305, -8.006, 0.0]
    class: yellow
  - position: [45.612, -8.767, 0.0]
    class: yellow
  - position: [43.558, -9.54, 0.0]
    class: yellow
  - position: [39.435, -11.365, 0.0]
    class: yellow
  - position: [36.276, -12.67, 0.0]
    class: yellow
  - position: [33.711, -13.492, 0.0]
    class: yellow
  - position: [31.171, -14.546, 0.0]
    class: yellow
  - position: [28.582, -15.43, 0.0]
    class: yellow
  - position: [25.812, -16.715, 0.0]
    class: yellow
  - position: [21.844, -18.544, 0.0]
    class: yellow
  - position: [19.663, -19.612, 0.0]
    class: yellow
  - position: [15.6, -20.55, 0.0]
    class: yellow
  - position: [13.076, -20.296, 0.0]
    class: yellow
  - position: [10.588, -19.005, 0.0]
    class: yellow
  - position: [8.8, -18.309, 0.0]
    class: yellow
  - position: [5.59, -18.533, 0.0]
    class: yellow
  - position: [2.904, -20.641, 0.0]
    class: yellow
  - position: [0.741, -21.798, 0.0]
    class: yellow
  - position: [-2.433, -21.644, 0.0]
    class: yellow
  - position: [-5.559, -21.046, 0.0]
    class: yellow
  - position: [-8.444, -19.903, 0.0]
    class: yellow
  - position: [-10.741, -17.022, 0.0]
    class: yellow
  - position: [-12.044, -14.334, 0.0]
    class: yellow
  - position: [-12.226, -11.296, 0.0]
    class: yellow
  - position: [-11.376, -7.055, 0.0]
    class: yellow
  - position: [-8.912, -4.029, 0.0]
    class: yellow
  - position: [-6.517, -2.394, 0.0]
    class: yellow
  - position: [-3.449, -1.527, 0.0]
    class: yellow
  time_keeping:
  - position: [6.121, 3.973, 0.0]
    class: timekeeping
  - position: [5.871, -3.733, 0.0]
    class: timekeeping
  unknown: []
