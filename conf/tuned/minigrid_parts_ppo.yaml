defaults: [minigrid_ppo]
