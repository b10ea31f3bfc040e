# @package _global_
# Three agents and a variant of one on five small tasks, with a view for a paper. Copy it, and put
# your own agent among the variants.
variants:
  q: [agent=q]
  dqn: [agent=dqn]
  ppo: [agent=ppo]
  ours: [agent=ppo, agent.layer_norm=true]
train:
  steps: 100_000
view:
  groups: {ours: PPO + LayerNorm, ppo: PPO, dqn: DQN, q: Tabular Q}
  tasks: {cartpole: CartPole, acrobot: Acrobot, mountaincar: MountainCar, maze: Maze, pong: Pong}
hydra:
  sweeper:
    params:
      env: cartpole,acrobot,mountaincar,maze,pong
      seed: 0,1,2
