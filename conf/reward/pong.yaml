win: 1.0
loss: -1.0
draw: 0.0 # the 51st arrival of the ball at a paddle's line
hit: 0.1 # each of the agent's own returns
stuck_hit: 0.0 # further returns of a ball stuck in the corner; if paid, agents seek that draw
