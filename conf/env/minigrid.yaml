# MiniGrid's BlockedUnlockPickup, or another of its tasks with env.id=.
_target_: rlexp.envs.gridworlds.minigrid.task.MiniGrid
name: minigrid
