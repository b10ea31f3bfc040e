# MiniGrid without the bonuses for sub-goals.
ball: 0.0
key: 0.0
door: 0.0
key_dropped: 0.0
box: 0.0
