# A maze: our own of 8 by 7, another size, or env.file=.
_target_: rlexp.envs.gridworlds.maze.task.Maze
name: maze
