"""rlexp: reinforcement-learning studies in minutes, with numbers you can defend."""
