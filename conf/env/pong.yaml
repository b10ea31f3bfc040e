# Pong, one point a game. The agent plays on the left.
_target_: rlexp.envs.pong.task.Pong
name: pong
