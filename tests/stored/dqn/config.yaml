env:
  _target_: rlexp.envs.gym.task.Gym
  name: cartpole
  frame_stack: 1
  id: CartPole-v1
  kwargs: {}
  wrappers: []
  max_steps: null
  validation_episodes: 20
agent:
  _target_: rlexp.agents.dqn.Dqn
  name: dqn
  num_envs: 16
  features: null
  hidden:
  - 16
  activation: relu
  lr: 0.002
  lr_final_share: 0.0
  adam_eps: 1.0e-08
  amsgrad: false
  gamma: 0.99
  batch_size: 128
  reward_scale: 0.1
  normalise_observations: true
  normalise_rewards: false
  buffer_size: 300000
  learning_starts: 1000
  warm_up_hold: 1
  train_freq: 1
  gradient_steps: 1
  n_steps: 5
  tau: 0.05
  epsilon:
    schedule: linear
    start: 1.0
    end: 0.05
    share: 0.2
    decay_steps: 100.0
    factor: 0.999
  target_interval: 1
  huber_delta: 1.0
  max_grad_norm: 10.0
reward:
  native: 1.0
aug: {}
train:
  steps: 3000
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
name: dqn
variant: null
baseline: null
