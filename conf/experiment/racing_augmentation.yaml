# @package _global_
# Mirror x dropout for SAC in the study's setup, with its flicker and missing-cone curves.
defaults:
  - racing_setup
  - _self_

evals:
  - overrides: [suite=test, episodes=20, "env.missing_cones=0,0.05,0.1,0.2,0.4"]
  - overrides: [suite=test, episodes=20, "env.flicker=0,0.2,0.4,0.6,0.8"]
hydra:
  sweeper:
    params:
      seed: range(10)
      +aug: none,mirror,study_dropout,[mirror,study_dropout]
