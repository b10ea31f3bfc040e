# Pong: moves to where the ball would cross its line.
_target_: rlexp.agents.baselines.Scripted
name: strong
