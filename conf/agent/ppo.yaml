_target_: rlexp.agents.ppo.Ppo
name: ppo
