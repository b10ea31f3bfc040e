_target_: tally.Tally
name: tally
num_envs: 4
