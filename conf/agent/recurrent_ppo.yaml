# PPO with an LSTM, from sb3-contrib.
defaults: [sb3, _self_]
name: recurrent_ppo
algorithm: sb3_contrib.RecurrentPPO
tuned:
  gym:
    agent:
      num_envs: 16
      normalise_observations: true
      normalise_rewards: true
      kwargs:
        n_steps: 32
        batch_size: 256
        n_epochs: 8
        learning_rate: lin_0.001
        policy_kwargs: {lstm_hidden_size: 64, net_arch: [64]}
    train: {steps: 150_000, validations: 10}
  batched:
    agent:
      num_envs: 128
      normalise_observations: true
      normalise_rewards: true
      kwargs:
        n_steps: 16
        batch_size: 1024
        n_epochs: 4
        learning_rate: lin_0.002
        gamma: 0.97
        ent_coef: 0.01
        policy_kwargs: {lstm_hidden_size: 64, net_arch: [64]}
    train: {steps: 1_000_000, validations: 5}
