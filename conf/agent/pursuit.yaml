# Racing: pure pursuit along a racing line. It knows the map.
_target_: rlexp.agents.baselines.Scripted
name: pursuit
