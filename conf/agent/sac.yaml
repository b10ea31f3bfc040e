_target_: rlexp.agents.sac.Sac
name: sac
