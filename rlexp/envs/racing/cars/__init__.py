"""The car models. In the car's frame, x is forward and y is left."""
