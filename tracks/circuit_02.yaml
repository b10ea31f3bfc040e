track:
  version: 1.0
  lanesFirstWithLastConnected: true
  start:
    position: [0.0, 0.0, 0.0]
    orientation: [0.0, 0.0, 0.0541]
  earthToTrack:
    position: [0.0, 0.0, 0.0]
    orientation: [0.0, 0.0, 0.0]
  left:
  - position: [0.415, 2.767, 0.0]
    class: blue
  - position: [10.612, 2.163, 0.0]
    class: blue
  - position: [13.759, 2.445, 0.0]
    class: blue
  - position: [16.733, 2.262, 0.0]
    class: blue
  - position: [18.644, 0.766, 0.0]
    class: blue
  - position: [19.954, -1.485, 0.0]
    class: blue
  - position: [20.325, -4.592, 0.0]
    class: blue
  - position: [19.676, -6.496, 0.0]
    class: blue
  - position: [18.331, -8.586, 0.0]
    class: blue
  - position: [15.405, -10.043, 0.0]
    class: blue
  - position: [10.967, -12.632, 0.0]
    class: blue
  - position: [6.963, -14.122, 0.0]
    class: blue
  - position: [4.223, -13.937, 0.0]
    class: blue
  - position: [4.885, -16.524, 0.0]
    class: blue
  - position: [4.117, -19.504, 0.0]
    class: blue
  - position: [1.856, -20.887, 0.0]
    class: blue
  - position: [-0.1, -22.104, 0.0]
    class: blue
  - position: [-2.54, -22.337, 0.0]
    class: blue
  - position: [-4.878, -21.169, 0.0]
    class: blue
  - position: [-6.774, -19.298, 0.0]
    class: blue
  - position: [-8.847, -20.637, 0.0]
    class: blue
  - position: [-7.079, -22.856, 0.0]
    class: blue
  - position: [-7.349, -25.074, 0.0]
    class: blue
  - position: [-8.535, -27.533, 0.0]
    class: blue
  - position: [-10.564, -29.511, 0.0]
    class: blue
  - position: [-12.808, -30.456, 0.0]
    class: blue
  - position: [-15.821, -29.306, 0.0]
    class: blue
  - position: [-17.994, -29.752, 0.0]
    class: blue
  - position: [-17.202, -31.949, 0.0]
    class: blue
  - position: [-16.525, -34.317, 0.0]
    class: blue
  - position: [-16.883, -37.134, 0.0]
    class: blue
  - position: [-18.354, -38.9, 0.0]
    class: blue
  - position: [-20.001, -40.032, 0.0]
    class: blue
  - position: [-22.733, -41.056, 0.0]
    class: blue
  - position: [-25.229, -41.034, 0.0]
    class: blue
  - position: [-27.243, -40.321, 0.0]
    class: blue
  - position: [-29.552, -38.447, 0.0]
    class: blue
  - position: [-30.472, -36.066, 0.0]
    class: blue
  - position: [-30.464, -33.023, 0.0]
    class: blue
  - position: [-30.716, -28.923, 0.0]
    class: blue
  - position: [-30.538, -25.315, 0.0]
    class: blue
  - position: [-30.0, -21.585, 0.0]
    class: blue
  - position: [-29.046, -18.208, 0.0]
    class: blue
  - position: [-28.102, -14.563, 0.0]
    class: blue
  - position: [-26.623, -10.759, 0.0]
    class: blue
  - position: [-24.256, -7.628, 0.0]
    class: blue
  - position: [-21.997, -4.784, 0.0]
    class: blue
  - position: [-19.631, -2.871, 0.0]
    class: blue
  - position: [-16.66, -0.788, 0.0]
    class: blue
  - position: [-12.339, 1.382, 0.0]
    class: blue
  - position: [-8.305, 2.081, 0.0]
    class: blue
  - position: [-4.06, 2.526, 0.0]
    class: blue
  right:
  - position: [2.147, -2.754, 0.0]
    class: yellow
  - position: [9.888, -2.993, 0.0]
    class: yellow
  - position: [13.257, -2.569, 0.0]
    class: yellow
  - position: [15.098, -4.285, 0.0]
    class: yellow
  - position: [11.105, -5.925, 0.0]
    class: yellow
  - position: [8.582, -7.35, 0.0]
    class: yellow
  - position: [3.805, -9.179, 0.0]
    class: yellow
  - position: [-0.176, -10.943, 0.0]
    class: yellow
  - position: [-0.431, -14.521, 0.0]
    class: yellow
  - position: [-2.057, -17.189, 0.0]
    class: yellow
  - position: [-4.355, -14.817, 0.0]
    class: yellow
  - position: [-8.075, -14.662, 0.0]
    class: yellow
  - position: [-11.242, -16.275, 0.0]
    class: yellow
  - position: [-13.213, -19.928, 0.0]
    class: yellow
  - position: [-12.023, -23.3, 0.0]
    class: yellow
  - position: [-12.759, -25.763, 0.0]
    class: yellow
  - position: [-14.737, -24.488, 0.0]
    class: yellow
  - position: [-18.559, -24.072, 0.0]
    class: yellow
  - position: [-21.849, -26.876, 0.0]
    class: yellow
  - position: [-23.342, -30.701, 0.0]
    class: yellow
  - position: [-21.335, -33.818, 0.0]
    class: yellow
  - position: [-22.319, -36.04, 0.0]
    class: yellow
  - position: [-25.562, -34.644, 0.0]
    class: yellow
  - position: [-25.752, -31.764, 0.0]
    class: yellow
  - position: [-25.952, -28.162, 0.0]
    class: yellow
  - position: [-25.317, -23.795, 0.0]
    class: yellow
  - position: [-24.546, -19.806, 0.0]
    class: yellow
  - position: [-23.857, -16.432, 0.0]
    class: yellow
  - position: [-22.476, -13.434, 0.0]
    class: yellow
  - position: [-21.504, -11.567, 0.0]
    class: yellow
  - position: [-18.026, -7.765, 0.0]
    class: yellow
  - position: [-13.945, -5.04, 0.0]
    class: yellow
  - position: [-10.554, -3.401, 0.0]
    class: yellow
  - position: [-6.718, -3.082, 0.0]
    class: yellow
  - position: [-1.507, -3.123, 0.0]
    class: yellow
  time_keeping:
  - position: [6.315, 4.669, 0.0]
    class: timekeeping
  - position: [5.671, -4.708, 0.0]
    class: timekeeping
  unknown:
  - position: [5.495, -2.689, 0.0]
    class: big-orange
  - position: [6.494, -2.735, 0.0]
    class: big-orange
  - position: [5.495, 2.734, 0.0]
    class: big-orange
  - position: [6.494, 2.641, 0.0]
    class: big-orange
