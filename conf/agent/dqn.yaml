_target_: rlexp.agents.dqn.Dqn
name: dqn
