# @package _global_
# The reference study's car, observation, reward, training rules and 9/5 split of real circuits,
# which the four racing studies build on. It needs `python -m rlexp tracks fetch`.
# The learners are far smaller and quicker than the study's.
defaults:
  - override /env: fsracing
  - override /env/car: reference
  - override /env/obs: nearest
  - override /env/tracks: pacsim
  - override /reward: reference

env:
  training:
    start_anywhere: false
    retries: 0
    finish_is_final: true
    end_on_cone: true
