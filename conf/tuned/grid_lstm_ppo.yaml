defaults: [grid_ppo]
