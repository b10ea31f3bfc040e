# @package _global_
# MiniGrid with and without shaping, by state, and on one layout or many; and the maze.
# The original study is one_layout_8_parts. Its `unseen` suite has the layouts that the variants
# with many layouts are tested on.
defaults:
  - override /env: minigrid
  - override /agent: q

variants:
  many_layouts: []
  many_layouts_unshaped: [reward=minigrid_sparse]
  many_layouts_8_parts: [env.state=parts8]
  one_layout: [env.layout=0]
  one_layout_8_parts: [env.layout=0, env.state=parts8]
  one_layout_8_parts_unshaped: [env.layout=0, env.state=parts8, reward=minigrid_sparse]
  one_layout_5_parts: [env.layout=0, env.state=parts5]
  maze: [env=maze]
baseline: many_layouts
evals: # the stress test
  - variants: [one_layout, one_layout_8_parts]
    overrides: [suite=test, "epsilon=0,0.01,0.05,0.1"]
hydra:
  sweeper:
    params:
      seed: 0,1,2
