# @package _global_
# The study's six reward iterations, for SAC. Each lists how it differs from the last of them.
defaults:
  - racing_setup
  - _self_

variants:
  suicide_v0:
    - env.training.edge_half_widths=1.3
    - env.training.end_on_stall=false
    - reward={standstill:0,progress:1,alignment:0.1,time:-0.01,lateral:0,outside:0,lateral_squared:-0.2,smoothness:0,steering:-0.3,off_course:0,lost:-100}
  offtrack_gradual:
    - env.training.end_on_stall=false
    - reward={standstill:0,progress:1,alignment:0.1,time:-0.01,lateral:0,outside:0,lateral_squared:-0.2,smoothness:0,steering:-0.3}
  steer_deadband:
    - env.training.end_on_stall=false
    - reward={standstill:0,progress:1,alignment:0.1,time:-0.01,lateral:0,outside:0,lateral_squared:-0.2}
  lateral_piece:
    - env.training.end_on_stall=false
    - reward={standstill:0,progress:1,alignment:0.1,time:-0.01}
  rescale_signals:
    - env.training.end_on_stall=false
    - reward={standstill:0}
  anti_stagnation: []
baseline: suicide_v0
hydra:
  sweeper:
    params:
      seed: range(5)
