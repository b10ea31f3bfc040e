"""What DQN, SAC and PPO are built from. Every module here loads torch."""
