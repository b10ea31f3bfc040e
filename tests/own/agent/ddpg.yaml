_target_: ideas.Ddpg
name: ddpg
num_envs: 4
batch_size: 128
gamma: 0.97
lr: 0.002
tau: 0.05
reward_scale: 0.1
