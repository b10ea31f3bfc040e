# @package _global_
# MuJoCo and Box2D with the default settings, and only the budget raised. It needs the extra `tasks`.
defaults:
  - override /env: gym

variants:
  halfcheetah_sac: [env.id=HalfCheetah-v5, agent=sac, train.steps=1.2e6]
  hopper_sac: [env.id=Hopper-v5, agent=sac, train.steps=7e5]
  walker_sac: [env.id=Walker2d-v5, agent=sac, train.steps=1e6]
  ant_sac: [env.id=Ant-v5, agent=sac, train.steps=1.2e6]
  bipedal_sac: [env.id=BipedalWalker-v3, agent=sac, train.steps=7e5]
  halfcheetah_ppo: [env.id=HalfCheetah-v5, agent=ppo, train.steps=1.2e6]
  hopper_ppo: [env.id=Hopper-v5, agent=ppo, train.steps=7e5]
  walker_ppo: [env.id=Walker2d-v5, agent=ppo, train.steps=1e6]
  ant_ppo: [env.id=Ant-v5, agent=ppo, train.steps=1.8e6]
  bipedal_ppo: [env.id=BipedalWalker-v3, agent=ppo, train.steps=1.8e6]
  lander_ppo: [env.id=LunarLander-v3, agent=ppo, train.steps=1e6]
  lander_dqn: [env.id=LunarLander-v3, agent=dqn, train.steps=1e6]
hydra:
  sweeper:
    params:
      seed: 101,102,103
