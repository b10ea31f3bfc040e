# Any Stable-Baselines3 algorithm, with its own defaults: agent=sb3 agent.algorithm=sb3_contrib.TRPO
#
# A file that extends this one may give `tuned`: defaults for the `gym` tasks, for the `batched`
# ones, or for a task by its name. agent.zoo=true replaces them, and keys that are typed win.
_target_: rlexp.agents.stock.agent.StockAgent
name: sb3
