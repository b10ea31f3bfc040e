# Pong: follows the ball's height.
_target_: rlexp.agents.baselines.Scripted
name: simple
