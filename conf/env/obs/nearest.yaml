# The reference study's 24 entries: the three nearest cones of each colour, with no memory.
kind: nearest
memory_s: 0
