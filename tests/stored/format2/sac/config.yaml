env:
  _target_: rlexp.envs.gym.task.Gym
  name: pendulum
  frame_stack: 1
  id: Pendulum-v1
  kwargs: {}
  wrappers: []
  max_steps: null
  validation_episodes: 20
agent:
  _target_: rlexp.agents.sac.Sac
  name: sac
  num_envs: 4
  reward_scale: 0.1
  normalise_observations: false
  normalise_rewards: false
  features: null
  encoder: auto
  hidden:
  - 16
  activation: relu
  layer_norm: true
  memory: null
  lr: 0.003
  lr_final_share: 0.1
  adam_eps: 1.0e-08
  amsgrad: false
  gamma: 0.97
  batch_size: 128
  traced: null
  buffer_size: 300000
  learning_starts: 1000
  warm_up_hold: 1
  train_freq: 1
  gradient_steps: 1
  n_steps: 2
  tau: 0.05
  critic_hidden:
  - 16
  actor_interval: 2
  temperature: 0.05
  learn_temperature: true
  target_entropy: null
reward:
  native: 1.0
aug: {}
train:
  steps: 2000
  validations: 2
  checkpoint_s: 55.0
seed: 0
init_from: null
device: auto
suite: null
episodes: 3
epsilon: 0.0
test_seed: 0
root: runs
name: sac
variant: null
baseline: null
