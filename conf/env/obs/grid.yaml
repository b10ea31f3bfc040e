# Every detected or remembered cone, spread on a grid per colour that is finer near the car.
kind: grid
