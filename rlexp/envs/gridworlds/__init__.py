"""Grid worlds: a maze, and MiniGrid."""
