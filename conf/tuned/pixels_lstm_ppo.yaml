defaults: [pixels_ppo]
