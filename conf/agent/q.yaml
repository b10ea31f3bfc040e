_target_: rlexp.agents.q.Q
name: q
