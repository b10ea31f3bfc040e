defaults: [minigrid_dqn]
