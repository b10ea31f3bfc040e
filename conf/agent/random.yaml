_target_: rlexp.agents.baselines.Random
name: random
