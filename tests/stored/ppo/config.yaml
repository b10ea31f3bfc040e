env:
  _target_: rlexp.envs.gym.task.Gym
  name: acrobot
  frame_stack: 1
  id: Acrobot-v1
  kwargs: {}
  wrappers: []
  max_steps: 60
  validation_episodes: 20
agent:
  _target_: rlexp.agents.ppo.Ppo
  name: ppo
  num_envs: 32
  features: null
  hidden:
  - 16
  activation: relu
  lr: 0.002
  lr_final_share: 0.0
  adam_eps: 1.0e-08
  amsgrad: false
  gamma: 0.98
  batch_size: 256
  reward_scale: 1.0
  normalise_observations: true
  normalise_rewards: true
  rollout_steps: 2048
  epochs: 6
  gae_lambda: 0.8
  clip_range: 0.2
  entropy_weight: 0.01
  value_weight: 0.5
  max_grad_norm: 0.5
  log_std_start: 0.0
reward:
  native: 1.0
aug: {}
train:
  steps: 2048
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
name: ppo
variant: null
baseline: null
