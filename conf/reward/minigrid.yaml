step: -0.001 # every step
goal: 1.0 # the task is solved
native: 0.0 # the package's own reward
# BlockedUnlockPickup's sub-goals, each paid once an episode.
ball: 0.2 # the ball has left its place
key: 0.3 # the key is carried
door: 0.5 # the door is open
key_dropped: 0.3 # after those two, the key is no longer carried
box: 0.5 # the box is carried
