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
  _target_: rlexp.agents.stock.agent.StockAgent
  name: td3
  num_envs: 4
  reward_scale: 1.0
  normalise_observations: true
  normalise_rewards: false
  algorithm: stable_baselines3.TD3
  kwargs:
    buffer_size: 100000
    learning_starts: 1000
    tau: 0.01
    policy_kwargs:
      net_arch:
      - 16
    action_noise:
      _target_: stable_baselines3.common.noise.NormalActionNoise
      sigma: 0.1
  zoo: false
reward:
  native: 1.0
aug: {}
train:
  steps: 1200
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
name: td3
variant: null
baseline: null
