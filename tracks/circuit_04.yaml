track:
  version: 1.0
  lanesFirstWithLastConnected: true
  start:
    position: [0.0, 0.0, 0.0]
    orientation: [0.0, 0.0, -0.0051]
  earthToTrack:
    position: [0.0, 0.0, 0.0]
    orientation: [0.0, 0.0, 0.0]
  left:
  - position: [1.64, 1.926, 0.0]
    class: blue
  - position: [3.826, 1.888, 0.0]
    class: blue
  - position: [4.3, 2.064, 0.0]
    class: blue
  - position: [11.426, 2.24, 0.0]
    class: blue
  - position: [15.691, 2.014, 0.0]
    class: blue
  - position: [18.195, 1.86, 0.0]
    class: blue
  - position: [21.231, 1.784, 0.0]
    class: blue
  - position: [23.433, 0.773, 0.0]
    class: blue
  - position: [25.364, -1.305, 0.0]
    class: blue
  - position: [26.226, -4.251, 0.0]
    class: blue
  - position: [25.756, -7.041, 0.0]
    class: blue
  - position: [24.245, -9.079, 0.0]
    class: blue
  - position: [21.852, -10.943, 0.0]
    class: blue
  - position: [19.243, -13.117, 0.0]
    class: blue
  - position: [15.971, -13.975, 0.0]
    class: blue
  - position: [12.963, -13.28, 0.0]
    class: blue
  - position: [8.961, -12.448, 0.0]
    class: blue
  - position: [6.766, -11.698, 0.0]
    class: blue
  - position: [2.738, -12.411, 0.0]
    class: blue
  - position: [0.853, -13.897, 0.0]
    class: blue
  - position: [-1.871, -15.748, 0.0]
    class: blue
  - position: [-3.849, -17.089, 0.0]
    class: blue
  - position: [-6.069, -18.657, 0.0]
    class: blue
  - position: [-7.132, -20.112, 0.0]
    class: blue
  - position: [-7.676, -24.228, 0.0]
    class: blue
  - position: [-6.812, -26.72, 0.0]
    class: blue
  - position: [-4.003, -29.063, 0.0]
    class: blue
  - position: [-2.837, -30.891, 0.0]
    class: blue
  - position: [-2.664, -33.291, 0.0]
    class: blue
  - position: [-3.163, -35.123, 0.0]
    class: blue
  - position: [-4.828, -39.854, 0.0]
    class: blue
  - position: [-6.205, -43.47, 0.0]
    class: blue
  - position: [-8.56, -46.705, 0.0]
    class: blue
  - position: [-9.975, -47.266, 0.0]
    class: blue
  - position: [-12.114, -47.626, 0.0]
    class: blue
  - position: [-14.393, -47.06, 0.0]
    class: blue
  - position: [-17.007, -45.667, 0.0]
    class: blue
  - position: [-19.034, -43.926, 0.0]
    class: blue
  - position: [-20.303, -42.35, 0.0]
    class: blue
  - position: [-21.184, -40.57, 0.0]
    class: blue
  - position: [-21.231, -37.795, 0.0]
    class: blue
  - position: [-21.02, -36.088, 0.0]
    class: blue
  - position: [-21.543, -34.258, 0.0]
    class: blue
  - position: [-24.475, -31.257, 0.0]
    class: blue
  - position: [-25.205, -29.181, 0.0]
    class: blue
  - position: [-25.522, -27.039, 0.0]
    class: blue
  - position: [-24.755, -23.906, 0.0]
    class: blue
  - position: [-24.01, -21.43, 0.0]
    class: blue
  - position: [-22.671, -17.42, 0.0]
    class: blue
  - position: [-20.991, -13.212, 0.0]
    class: blue
  - position: [-20.087, -10.779, 0.0]
    class: blue
  - position: [-18.732, -8.124, 0.0]
    class: blue
  - position: [-17.188, -5.885, 0.0]
    class: blue
  - position: [-15.373, -3.834, 0.0]
    class: blue
  - position: [-13.875, -2.568, 0.0]
    class: blue
  - position: [-10.506, -0.486, 0.0]
    class: blue
  - position: [-7.897, 0.543, 0.0]
    class: blue
  - position: [-4.828, 1.544, 0.0]
    class: blue
  - position: [-2.26, 1.768, 0.0]
    class: blue
  right:
  - position: [0.062, -2.08, 0.0]
    class: yellow
  - position: [3.676, -1.959, 0.0]
    class: yellow
  - position: [9.924, -1.695, 0.0]
    class: yellow
  - position: [12.698, -1.826, 0.0]
    class: yellow
  - position: [15.666, -1.922, 0.0]
    class: yellow
  - position: [17.803, -2.093, 0.0]
    class: yellow
  - position: [20.586, -2.299, 0.0]
    class: yellow
  - position: [21.989, -3.926, 0.0]
    class: yellow
  - position: [21.835, -5.513, 0.0]
    class: yellow
  - position: [20.602, -6.712, 0.0]
    class: yellow
  - position: [18.931, -8.371, 0.0]
    class: yellow
  - position: [16.993, -9.851, 0.0]
    class: yellow
  - position: [14.95, -10.153, 0.0]
    class: yellow
  - position: [11.82, -9.178, 0.0]
    class: yellow
  - position: [8.541, -8.562, 0.0]
    class: yellow
  - position: [6.324, -7.686, 0.0]
    class: yellow
  - position: [4.296, -7.388, 0.0]
    class: yellow
  - position: [0.979, -8.555, 0.0]
    class: yellow
  - position: [-1.85, -10.624, 0.0]
    class: yellow
  - position: [-4.476, -12.317, 0.0]
    class: yellow
  - position: [-7.854, -14.308, 0.0]
    class: yellow
  - position: [-10.039, -16.772, 0.0]
    class: yellow
  - position: [-10.879, -18.453, 0.0]
    class: yellow
  - position: [-11.383, -20.326, 0.0]
    class: yellow
  - position: [-11.519, -23.459, 0.0]
    class: yellow
  - position: [-11.338, -25.329, 0.0]
    class: yellow
  - position: [-10.65, -28.109, 0.0]
    class: yellow
  - position: [-9.416, -30.206, 0.0]
    class: yellow
  - position: [-7.686, -31.873, 0.0]
    class: yellow
  - position: [-7.645, -33.517, 0.0]
    class: yellow
  - position: [-8.743, -36.018, 0.0]
    class: yellow
  - position: [-9.574, -38.314, 0.0]
    class: yellow
  - position: [-10.332, -42.121, 0.0]
    class: yellow
  - position: [-12.736, -43.825, 0.0]
    class: yellow
  - position: [-15.622, -42.29, 0.0]
    class: yellow
  - position: [-17.394, -40.182, 0.0]
    class: yellow
  - position: [-17.678, -37.737, 0.0]
    class: yellow
  - position: [-17.493, -34.585, 0.0]
    class: yellow
  - position: [-18.438, -32.035, 0.0]
    class: yellow
  - position: [-20.475, -29.773, 0.0]
    class: yellow
  - position: [-21.461, -27.652, 0.0]
    class: yellow
  - position: [-20.859, -25.128, 0.0]
    class: yellow
  - position: [-19.48, -21.84, 0.0]
    class: yellow
  - position: [-18.084, -18.116, 0.0]
    class: yellow
  - position: [-17.235, -15.944, 0.0]
    class: yellow
  - position: [-16.488, -13.904, 0.0]
    class: yellow
  - position: [-15.418, -10.916, 0.0]
    class: yellow
  - position: [-14.016, -7.846, 0.0]
    class: yellow
  - position: [-12.176, -5.348, 0.0]
    class: yellow
  - position: [-10.408, -3.884, 0.0]
    class: yellow
  - position: [-8.599, -2.893, 0.0]
    class: yellow
  - position: [-6.652, -2.359, 0.0]
    class: yellow
  - position: [-3.58, -1.987, 0.0]
    class: yellow
  time_keeping:
  - position: [5.883, 4.021, 0.0]
    class: timekeeping
  - position: [6.108, -3.949, 0.0]
    class: timekeeping
  unknown:
  - position: [5.497, -1.966, 0.0]
    class: big-orange
  - position: [6.496, -1.934, 0.0]
    class: big-orange
  - position: [5.497, 2.012, 0.0]
    class: big-orange
  - position: [6.496, 2.033, 0.0]
    class: big-orange
