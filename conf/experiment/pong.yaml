# @package _global_
# Q against DQN against PPO, and Q with the original study's settings; then a round robin.
defaults:
  - override /env: pong
  - override /agent: q

env:
  opponent: strong
variants:
  q: []
  dqn: [agent=dqn]
  ppo: [agent=ppo]
  original_q:
    - "agent.features=[ball_offset]"
    - agent.bins.ball_offset.width=0.01
    - agent.lr=0.001
    - agent.lr_final_share=1
    - agent.gamma=0.9
    - agent.epsilon={schedule:exponential,end:0.1,decay_steps:100}
    - agent.num_envs=16
    - train.steps=4e5 # about 10,000 games
baseline: original_q
tournament: [random, simple, strong]
hydra:
  sweeper:
    params:
      seed: 0,1,2
