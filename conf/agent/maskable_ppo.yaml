# PPO that never takes an action that the task forbids, from sb3-contrib. For discrete actions.
defaults: [sb3, _self_]
name: maskable_ppo
algorithm: sb3_contrib.MaskablePPO
tuned:
  gym:
    agent:
      num_envs: 16
      normalise_observations: true
      normalise_rewards: true
      kwargs:
        n_steps: 128
        batch_size: 256
        learning_rate: lin_0.001
    train: {steps: 200_000, validations: 10}
  batched:
    agent:
      num_envs: 256
      normalise_observations: true
      normalise_rewards: true
      kwargs:
        n_steps: 32
        batch_size: 1024
        n_epochs: 2
        learning_rate: lin_0.003
        gamma: 0.97
        gae_lambda: 0.9
        ent_coef: 0.02
    train: {steps: 4_000_000, validations: 5}
  maze: # the goal is found by chance, so the policy must stay random for long
    agent:
      num_envs: 128
      normalise_observations: true
      reward_scale: 0.1
      kwargs:
        n_steps: 200
        batch_size: 512
        n_epochs: 2
        learning_rate: lin_0.003
        gamma: 0.9
        clip_range: 0.1
        ent_coef: 0.2
        policy_kwargs: {activation_fn: torch.nn.ReLU}
    train: {steps: 3_000_000, validations: 10}
