# @package _global_
env:
  extra_rewards:
    comfort: {_target_: comfort.Comfort}
reward:
  comfort: -0.1
