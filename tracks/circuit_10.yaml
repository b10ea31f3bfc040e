track:
  version: 1.0
  lanesFirstWithLastConnected: true
  start:
    position: [0.0, 0.0, 0.0]
    orientation: [0.0, 0.0, -0.0049]
  earthToTrack:
    position: [0.0, 0.0, 0.0]
    orientation: [0.0, 0.0, 0.0]
  left:
  - position: [3.06, 1.745, 0.0]
    class: blue
  - position: [8.435, 1.671, 0.0]
    class: blue
  - position: [12.631, 1.582, 0.0]
    class: blue
  - position: [17.323, 1.13, 0.0]
    class: blue
  - position: [22.083, 1.314, 0.0]
    class: blue
  - position: [27.032, 1.4, 0.0]
    class: blue
  - position: [32.402, 1.521, 0.0]
    class: blue
  - position: [36.991, 1.262, 0.0]
    class: blue
  - position: [40.333, -1.072, 0.0]
    class: blue
  - position: [41.765, -5.221, 0.0]
    class: blue
  - position: [41.26, -9.334, 0.0]
    class: blue
  - position: [39.309, -13.441, 0.0]
    class: blue
  - position: [37.089, -17.868, 0.0]
    class: blue
  - position: [35.544, -22.024, 0.0]
    class: blue
  - position: [33.707, -26.07, 0.0]
    class: blue
  - position: [32.093, -30.337, 0.0]
    class: blue
  - position: [30.844, -34.824, 0.0]
    class: blue
  - position: [30.235, -39.45, 0.0]
    class: blue
  - position: [33.083, -42.619, 0.0]
    class: blue
  - position: [36.946, -43.061, 0.0]
    class: blue
  - position: [38.358, -39.369, 0.0]
    class: blue
  - position: [38.693, -35.134, 0.0]
    class: blue
  - position: [39.638, -31.058, 0.0]
    class: blue
  - position: [40.169, -25.958, 0.0]
    class: blue
  - position: [41.495, -22.024, 0.0]
    class: blue
  - position: [43.665, -18.925, 0.0]
    class: blue
  - position: [46.997, -16.254, 0.0]
    class: blue
  - position: [51.164, -14.416, 0.0]
    class: blue
  - position: [55.141, -13.522, 0.0]
    class: blue
  - position: [59.814, -13.951, 0.0]
    class: blue
  - position: [64.408, -13.772, 0.0]
    class: blue
  - position: [69.749, -14.287, 0.0]
    class: blue
  - position: [73.973, -15.092, 0.0]
    class: blue
  - position: [76.499, -17.864, 0.0]
    class: blue
  - position: [77.565, -21.788, 0.0]
    class: blue
  - position: [77.172, -25.374, 0.0]
    class: blue
  - position: [74.704, -28.701, 0.0]
    class: blue
  - position: [71.048, -29.802, 0.0]
    class: blue
  - position: [67.071, -29.88, 0.0]
    class: blue
  - position: [62.747, -28.456, 0.0]
    class: blue
  - position: [58.037, -27.509, 0.0]
    class: blue
  - position: [53.805, -25.936, 0.0]
    class: blue
  - position: [50.25, -27.28, 0.0]
    class: blue
  - position: [48.739, -30.823, 0.0]
    class: blue
  - position: [50.98, -34.345, 0.0]
    class: blue
  - position: [53.867, -37.788, 0.0]
    class: blue
  - position: [55.378, -41.146, 0.0]
    class: blue
  - position: [55.502, -46.169, 0.0]
    class: blue
  - position: [53.3, -50.222, 0.0]
    class: blue
  - position: [52.055, -54.259, 0.0]
    class: blue
  - position: [52.261, -58.624, 0.0]
    class: blue
  - position: [52.131, -63.557, 0.0]
    class: blue
  - position: [51.517, -67.502, 0.0]
    class: blue
  - position: [49.808, -71.773, 0.0]
    class: blue
  - position: [47.804, -75.52, 0.0]
    class: blue
  - position: [44.988, -78.958, 0.0]
    class: blue
  - position: [40.989, -79.606, 0.0]
    class: blue
  - position: [36.638, -77.601, 0.0]
    class: blue
  - position: [33.404, -75.289, 0.0]
    class: blue
  - position: [29.8, -73.607, 0.0]
    class: blue
  - position: [27.954, -70.516, 0.0]
    class: blue
  - position: [28.079, -66.381, 0.0]
    class: blue
  - position: [26.347, -61.801, 0.0]
    class: blue
  - position: [23.529, -57.984, 0.0]
    class: blue
  - position: [20.283, -53.987, 0.0]
    class: blue
  - position: [16.922, -49.913, 0.0]
    class: blue
  - position: [13.933, -46.129, 0.0]
    class: blue
  - position: [11.519, -42.966, 0.0]
    class: blue
  - position: [8.873, -38.929, 0.0]
    class: blue
  - position: [6.024, -35.03, 0.0]
    class: blue
  - position: [2.792, -31.045, 0.0]
    class: blue
  - position: [0.321, -27.572, 0.0]
    class: blue
  - position: [-2.81, -23.738, 0.0]
    class: blue
  - position: [-5.308, -20.417, 0.0]
    class: blue
  - position: [-8.115, -15.99, 0.0]
    class: blue
  - position: [-10.855, -11.849, 0.0]
    class: blue
  - position: [-14.535, -8.163, 0.0]
    class: blue
  - position: [-15.655, -4.544, 0.0]
    class: blue
  - position: [-14.509, -0.816, 0.0]
    class: blue
  - position: [-11.027, 1.595, 0.0]
    class: blue
  - position: [-6.526, 1.87, 0.0]
    class: blue
  - position: [-1.635, 2.208, 0.0]
    class: blue
  right:
  - position: [2.175, -1.651, 0.0]
    class: yellow
  - position: [7.218, -1.602, 0.0]
    class: yellow
  - position: [12.599, -1.515, 0.0]
    class: yellow
  - position: [16.445, -1.728, 0.0]
    class: yellow
  - position: [21.2, -1.724, 0.0]
    class: yellow
  - position: [24.985, -1.499, 0.0]
    class: yellow
  - position: [25.347, -1.422, 0.0]
    class: yellow
  - position: [30.37, -1.626, 0.0]
    class: yellow
  - position: [34.853, -1.504, 0.0]
    class: yellow
  - position: [37.865, -2.79, 0.0]
    class: yellow
  - position: [38.989, -6.211, 0.0]
    class: yellow
  - position: [37.736, -10.15, 0.0]
    class: yellow
  - position: [35.717, -14.201, 0.0]
    class: yellow
  - position: [34.04, -18.484, 0.0]
    class: yellow
  - position: [31.955, -22.141, 0.0]
    class: yellow
  - position: [30.232, -26.381, 0.0]
    class: yellow
  - position: [28.635, -30.06, 0.0]
    class: yellow
  - position: [27.245, -33.986, 0.0]
    class: yellow
  - position: [26.633, -38.044, 0.0]
    class: yellow
  - position: [27.357, -41.083, 0.0]
    class: yellow
  - position: [29.563, -44.096, 0.0]
    class: yellow
  - position: [32.357, -46.032, 0.0]
    class: yellow
  - position: [35.539, -46.571, 0.0]
    class: yellow
  - position: [38.877, -45.902, 0.0]
    class: yellow
  - position: [40.847, -44.094, 0.0]
    class: yellow
  - position: [41.808, -40.178, 0.0]
    class: yellow
  - position: [42.098, -36.614, 0.0]
    class: yellow
  - position: [43.136, -32.367, 0.0]
    class: yellow
  - position: [43.714, -27.069, 0.0]
    class: yellow
  - position: [45.118, -23.128, 0.0]
    class: yellow
  - position: [46.898, -20.134, 0.0]
    class: yellow
  - position: [50.369, -18.03, 0.0]
    class: yellow
  - position: [54.083, -17.098, 0.0]
    class: yellow
  - position: [57.469, -17.306, 0.0]
    class: yellow
  - position: [62.198, -17.396, 0.0]
    class: yellow
  - position: [67.557, -17.348, 0.0]
    class: yellow
  - position: [71.323, -17.23, 0.0]
    class: yellow
  - position: [73.399, -19.521, 0.0]
    class: yellow
  - position: [73.993, -21.842, 0.0]
    class: yellow
  - position: [72.517, -25.168, 0.0]
    class: yellow
  - position: [69.07, -25.803, 0.0]
    class: yellow
  - position: [64.753, -24.784, 0.0]
    class: yellow
  - position: [60.12, -23.707, 0.0]
    class: yellow
  - position: [56.451, -23.157, 0.0]
    class: yellow
  - position: [53.098, -22.396, 0.0]
    class: yellow
  - position: [50.126, -23.058, 0.0]
    class: yellow
  - position: [47.142, -25.7, 0.0]
    class: yellow
  - position: [45.605, -27.733, 0.0]
    class: yellow
  - position: [45.665, -31.353, 0.0]
    class: yellow
  - position: [47.356, -34.063, 0.0]
    class: yellow
  - position: [49.625, -37.277, 0.0]
    class: yellow
  - position: [51.942, -40.406, 0.0]
    class: yellow
  - position: [52.494, -43.959, 0.0]
    class: yellow
  - position: [51.406, -47.697, 0.0]
    class: yellow
  - position: [49.614, -50.164, 0.0]
    class: yellow
  - position: [49.076, -53.531, 0.0]
    class: yellow
  - position: [49.286, -57.24, 0.0]
    class: yellow
  - position: [49.492, -61.13, 0.0]
    class: yellow
  - position: [48.892, -66.053, 0.0]
    class: yellow
  - position: [47.377, -70.774, 0.0]
    class: yellow
  - position: [44.858, -74.905, 0.0]
    class: yellow
  - position: [42.532, -76.586, 0.0]
    class: yellow
  - position: [40.021, -76.499, 0.0]
    class: yellow
  - position: [35.936, -73.643, 0.0]
    class: yellow
  - position: [32.536, -71.404, 0.0]
    class: yellow
  - position: [31.056, -69.198, 0.0]
    class: yellow
  - position: [31.191, -66.377, 0.0]
    class: yellow
  - position: [30.618, -63.003, 0.0]
    class: yellow
  - position: [28.181, -59.093, 0.0]
    class: yellow
  - position: [25.17, -54.688, 0.0]
    class: yellow
  - position: [22.106, -50.256, 0.0]
    class: yellow
  - position: [19.068, -46.254, 0.0]
    class: yellow
  - position: [15.996, -41.824, 0.0]
    class: yellow
  - position: [12.677, -38.229, 0.0]
    class: yellow
  - position: [9.532, -33.968, 0.0]
    class: yellow
  - position: [7.39, -30.951, 0.0]
    class: yellow
  - position: [4.357, -26.495, 0.0]
    class: yellow
  - position: [0.991, -22.475, 0.0]
    class: yellow
  - position: [-1.375, -19.706, 0.0]
    class: yellow
  - position: [-4.535, -15.347, 0.0]
    class: yellow
  - position: [-7.67, -11.34, 0.0]
    class: yellow
  - position: [-10.8, -7.393, 0.0]
    class: yellow
  - position: [-12.744, -5.026, 0.0]
    class: yellow
  - position: [-11.539, -1.845, 0.0]
    class: yellow
  - position: [-7.294, -1.754, 0.0]
    class: yellow
  - position: [-3.21, -1.684, 0.0]
    class: yellow
  time_keeping:
  - position: [6.0, 3.898, 0.0]
    class: timekeeping
  - position: [5.998, -3.655, 0.0]
    class: timekeeping
  unknown: []
