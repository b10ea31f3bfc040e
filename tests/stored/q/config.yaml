env:
  _target_: rlexp.envs.gridworlds.maze.task.Maze
  name: maze
  frame_stack: 1
  file: null
  size:
  - 8
  - 7
  maze_seed: 8
  loops: 0.0
  start: null
  goal: null
  max_steps: null
agent:
  _target_: rlexp.agents.q.Q
  name: q
  num_envs: 256
  features: null
  bins: {}
  lr: 1.0
  lr_final_share: 1.0
  gamma: 1.0
  initial_value: 0.0
  epsilon:
    schedule: linear
    start: 1.0
    end: 0.05
    share: 0.3
    decay_steps: 100.0
    factor: 0.999
reward:
  goal: 100.0
  step: -1.0
aug: {}
train:
  steps: 10000000
  validations: 2
  checkpoint_s: 45.0
seed: 0
init_from: null
device: auto
suite: null
episodes: 3
epsilon: 0.0
test_seed: 0
root: runs
name: q
variant: null
baseline: null
