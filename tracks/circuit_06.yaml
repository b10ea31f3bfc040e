track:
  version: 1.0
  lanesFirstWithLastConnected: true
  start:
    position: [0.0, 0.0, 0.0]
    orientation: [0.0, 0.0, 0.0119]
  earthToTrack:
    position: [0.0, 0.0, 0.0]
    orientation: [0.0, 0.0, 0.0]
  left:
  - position: [1.619, 1.65, 0.0]
    class: blue
  - position: [6.666, 1.711, 0.0]
    class: blue
  - position: [9.848, 1.745, 0.0]
    class: blue
  - position: [13.15, 1.572, 0.0]
    class: blue
  - position: [17.121, 1.429, 0.0]
    class: blue
  - position: [21.062, 1.097, 0.0]
    class: blue
  - position: [23.565, -0.511, 0.0]
    class: blue
  - position: [25.111, -2.271, 0.0]
    class: blue
  - position: [26.113, -3.932, 0.0]
    class: blue
  - position: [26.699, -5.784, 0.0]
    class: blue
  - position: [26.788, -8.445, 0.0]
    class: blue
  - position: [25.805, -11.12, 0.0]
    class: blue
  - position: [23.608, -14.092, 0.0]
    class: blue
  - position: [21.686, -15.112, 0.0]
    class: blue
  - position: [18.583, -15.878, 0.0]
    class: blue
  - position: [15.319, -15.495, 0.0]
    class: blue
  - position: [11.836, -14.625, 0.0]
    class: blue
  - position: [10.351, -13.408, 0.0]
    class: blue
  - position: [8.792, -11.89, 0.0]
    class: blue
  - position: [6.331, -10.54, 0.0]
    class: blue
  - position: [4.31, -10.501, 0.0]
    class: blue
  - position: [2.332, -10.776, 0.0]
    class: blue
  - position: [0.551, -11.666, 0.0]
    class: blue
  - position: [-1.558, -13.79, 0.0]
    class: blue
  - position: [-2.475, -15.633, 0.0]
    class: blue
  - position: [-3.88, -19.219, 0.0]
    class: blue
  - position: [-4.134, -21.309, 0.0]
    class: blue
  - position: [-4.277, -24.453, 0.0]
    class: blue
  - position: [-3.589, -26.97, 0.0]
    class: blue
  - position: [-2.243, -30.407, 0.0]
    class: blue
  - position: [0.013, -35.256, 0.0]
    class: blue
  - position: [2.248, -39.07, 0.0]
    class: blue
  - position: [2.388, -42.437, 0.0]
    class: blue
  - position: [0.825, -45.404, 0.0]
    class: blue
  - position: [-1.466, -47.314, 0.0]
    class: blue
  - position: [-3.284, -47.859, 0.0]
    class: blue
  - position: [-6.078, -47.815, 0.0]
    class: blue
  - position: [-8.2, -47.054, 0.0]
    class: blue
  - position: [-10.982, -45.145, 0.0]
    class: blue
  - position: [-13.967, -43.541, 0.0]
    class: blue
  - position: [-16.484, -41.893, 0.0]
    class: blue
  - position: [-19.382, -40.084, 0.0]
    class: blue
  - position: [-21.186, -38.85, 0.0]
    class: blue
  - position: [-23.689, -37.198, 0.0]
    class: blue
  - position: [-26.384, -35.588, 0.0]
    class: blue
  - position: [-28.226, -34.601, 0.0]
    class: blue
  - position: [-29.796, -32.597, 0.0]
    class: blue
  - position: [-30.404, -30.5, 0.0]
    class: blue
  - position: [-30.245, -28.341, 0.0]
    class: blue
  - position: [-29.548, -26.18, 0.0]
    class: blue
  - position: [-27.871, -23.578, 0.0]
    class: blue
  - position: [-26.132, -22.59, 0.0]
    class: blue
  - position: [-23.692, -21.781, 0.0]
    class: blue
  - position: [-20.521, -19.819, 0.0]
    class: blue
  - position: [-18.439, -18.791, 0.0]
    class: blue
  - position: [-15.592, -17.669, 0.0]
    class: blue
  - position: [-13.546, -15.303, 0.0]
    class: blue
  - position: [-13.695, -11.873, 0.0]
    class: blue
  - position: [-15.766, -9.76, 0.0]
    class: blue
  - position: [-20.93, -9.169, 0.0]
    class: blue
  - position: [-23.328, -8.698, 0.0]
    class: blue
  - position: [-26.192, -8.054, 0.0]
    class: blue
  - position: [-29.319, -6.441, 0.0]
    class: blue
  - position: [-31.901, -3.583, 0.0]
    class: blue
  - position: [-33.659, -0.75, 0.0]
    class: blue
  - position: [-34.124, 1.208, 0.0]
    class: blue
  - position: [-34.473, 3.186, 0.0]
    class: blue
  - position: [-34.288, 5.635, 0.0]
    class: blue
  - position: [-33.881, 7.713, 0.0]
    class: blue
  - position: [-33.503, 9.847, 0.0]
    class: blue
  - position: [-33.403, 12.588, 0.0]
    class: blue
  - position: [-32.406, 14.846, 0.0]
    class: blue
  - position: [-29.221, 17.242, 0.0]
    class: blue
  - position: [-25.698, 19.958, 0.0]
    class: blue
  - position: [-24.245, 21.595, 0.0]
    class: blue
  - position: [-22.773, 23.637, 0.0]
    class: blue
  - position: [-21.801, 25.753, 0.0]
    class: blue
  - position: [-20.054, 27.832, 0.0]
    class: blue
  - position: [-18.153, 28.748, 0.0]
    class: blue
  - position: [-15.434, 29.2, 0.0]
    class: blue
  - position: [-13.341, 29.166, 0.0]
    class: blue
  - position: [-11.425, 28.47, 0.0]
    class: blue
  - position: [-8.477, 26.354, 0.0]
    class: blue
  - position: [-7.137, 24.335, 0.0]
    class: blue
  - position: [-6.292, 22.382, 0.0]
    class: blue
  - position: [-6.128, 19.406, 0.0]
    class: blue
  - position: [-6.524, 17.195, 0.0]
    class: blue
  - position: [-8.349, 14.042, 0.0]
    class: blue
  - position: [-11.545, 11.557, 0.0]
    class: blue
  - position: [-14.422, 9.401, 0.0]
    class: blue
  - position: [-16.265, 5.538, 0.0]
    class: blue
  - position: [-16.269, 3.572, 0.0]
    class: blue
  - position: [-14.921, 1.781, 0.0]
    class: blue
  - position: [-10.469, 1.93, 0.0]
    class: blue
  - position: [-8.228, 1.717, 0.0]
    class: blue
  - position: [-4.396, 1.457, 0.0]
    class: blue
  - position: [-0.567, 1.659, 0.0]
    class: blue
  right:
  - position: [0.3, -1.752, 0.0]
    class: yellow
  - position: [3.074, -1.559, 0.0]
    class: yellow
  - position: [6.085, -1.69, 0.0]
    class: yellow
  - position: [9.085, -1.753, 0.0]
    class: yellow
  - position: [11.992, -1.618, 0.0]
    class: yellow
  - position: [15.105, -1.845, 0.0]
    class: yellow
  - position: [17.848, -1.619, 0.0]
    class: yellow
  - position: [20.24, -2.447, 0.0]
    class: yellow
  - position: [22.114, -3.799, 0.0]
    class: yellow
  - position: [23.0, -5.971, 0.0]
    class: yellow
  - position: [22.927, -8.508, 0.0]
    class: yellow
  - position: [21.921, -10.469, 0.0]
    class: yellow
  - position: [20.143, -11.99, 0.0]
    class: yellow
  - position: [17.613, -12.306, 0.0]
    class: yellow
  - position: [15.11, -12.338, 0.0]
    class: yellow
  - position: [12.424, -11.575, 0.0]
    class: yellow
  - position: [10.859, -9.697, 0.0]
    class: yellow
  - position: [8.479, -8.149, 0.0]
    class: yellow
  - position: [5.654, -7.395, 0.0]
    class: yellow
  - position: [3.142, -7.227, 0.0]
    class: yellow
  - position: [0.237, -7.874, 0.0]
    class: yellow
  - position: [-2.009, -9.017, 0.0]
    class: yellow
  - position: [-3.833, -10.719, 0.0]
    class: yellow
  - position: [-5.503, -13.096, 0.0]
    class: yellow
  - position: [-6.614, -15.149, 0.0]
    class: yellow
  - position: [-7.521, -17.407, 0.0]
    class: yellow
  - position: [-7.949, -19.973, 0.0]
    class: yellow
  - position: [-8.071, -22.839, 0.0]
    class: yellow
  - position: [-7.642, -25.961, 0.0]
    class: yellow
  - position: [-7.029, -28.831, 0.0]
    class: yellow
  - position: [-5.805, -31.194, 0.0]
    class: yellow
  - position: [-4.623, -33.834, 0.0]
    class: yellow
  - position: [-3.296, -36.329, 0.0]
    class: yellow
  - position: [-1.872, -39.142, 0.0]
    class: yellow
  - position: [-1.165, -41.397, 0.0]
    class: yellow
  - position: [-2.309, -43.307, 0.0]
    class: yellow
  - position: [-4.36, -44.235, 0.0]
    class: yellow
  - position: [-7.081, -43.545, 0.0]
    class: yellow
  - position: [-9.54, -41.868, 0.0]
    class: yellow
  - position: [-12.059, -40.204, 0.0]
    class: yellow
  - position: [-14.46, -38.752, 0.0]
    class: yellow
  - position: [-16.884, -37.266, 0.0]
    class: yellow
  - position: [-19.432, -35.443, 0.0]
    class: yellow
  - position: [-21.71, -33.913, 0.0]
    class: yellow
  - position: [-24.027, -32.118, 0.0]
    class: yellow
  - position: [-25.968, -30.916, 0.0]
    class: yellow
  - position: [-25.986, -28.654, 0.0]
    class: yellow
  - position: [-24.732, -26.522, 0.0]
    class: yellow
  - position: [-22.185, -25.577, 0.0]
    class: yellow
  - position: [-19.445, -24.001, 0.0]
    class: yellow
  - position: [-16.75, -22.599, 0.0]
    class: yellow
  - position: [-14.21, -21.433, 0.0]
    class: yellow
  - position: [-12.109, -20.151, 0.0]
    class: yellow
  - position: [-10.296, -18.166, 0.0]
    class: yellow
  - position: [-9.453, -15.728, 0.0]
    class: yellow
  - position: [-9.238, -13.324, 0.0]
    class: yellow
  - position: [-10.024, -10.634, 0.0]
    class: yellow
  - position: [-11.329, -8.379, 0.0]
    class: yellow
  - position: [-13.532, -6.933, 0.0]
    class: yellow
  - position: [-15.836, -6.089, 0.0]
    class: yellow
  - position: [-18.504, -5.849, 0.0]
    class: yellow
  - position: [-21.204, -5.403, 0.0]
    class: yellow
  - position: [-24.25, -4.95, 0.0]
    class: yellow
  - position: [-26.553, -4.033, 0.0]
    class: yellow
  - position: [-28.676, -2.175, 0.0]
    class: yellow
  - position: [-30.14, -0.019, 0.0]
    class: yellow
  - position: [-30.963, 2.227, 0.0]
    class: yellow
  - position: [-31.161, 4.832, 0.0]
    class: yellow
  - position: [-30.316, 7.502, 0.0]
    class: yellow
  - position: [-29.996, 9.987, 0.0]
    class: yellow
  - position: [-29.752, 12.496, 0.0]
    class: yellow
  - position: [-27.378, 13.889, 0.0]
    class: yellow
  - position: [-24.927, 15.944, 0.0]
    class: yellow
  - position: [-22.268, 17.8, 0.0]
    class: yellow
  - position: [-20.382, 19.828, 0.0]
    class: yellow
  - position: [-19.335, 22.114, 0.0]
    class: yellow
  - position: [-18.202, 24.336, 0.0]
    class: yellow
  - position: [-16.188, 25.504, 0.0]
    class: yellow
  - position: [-13.616, 25.427, 0.0]
    class: yellow
  - position: [-11.334, 24.192, 0.0]
    class: yellow
  - position: [-9.956, 21.809, 0.0]
    class: yellow
  - position: [-9.787, 19.601, 0.0]
    class: yellow
  - position: [-10.361, 17.052, 0.0]
    class: yellow
  - position: [-12.793, 15.024, 0.0]
    class: yellow
  - position: [-15.257, 13.236, 0.0]
    class: yellow
  - position: [-17.77, 11.502, 0.0]
    class: yellow
  - position: [-19.044, 9.563, 0.0]
    class: yellow
  - position: [-19.847, 7.061, 0.0]
    class: yellow
  - position: [-20.045, 4.655, 0.0]
    class: yellow
  - position: [-19.801, 2.065, 0.0]
    class: yellow
  - position: [-18.81, 0.2, 0.0]
    class: yellow
  - position: [-17.008, -1.461, 0.0]
    class: yellow
  - position: [-14.629, -1.92, 0.0]
    class: yellow
  - position: [-12.176, -1.631, 0.0]
    class: yellow
  - position: [-8.715, -1.729, 0.0]
    class: yellow
  - position: [-5.594, -1.797, 0.0]
    class: yellow
  - position: [-4.998, -1.905, 0.0]
    class: yellow
  - position: [-2.657, -1.766, 0.0]
    class: yellow
  time_keeping:
  - position: [5.983, 3.688, 0.0]
    class: timekeeping
  - position: [6.012, -3.698, 0.0]
    class: timekeeping
  unknown: []
