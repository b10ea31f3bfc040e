# Formula Student cone racing.
defaults:
  - _self_
  - car: grip
  - obs: grid
  - tracks: generated

_target_: rlexp.envs.racing.task.Racing
name: fsracing
