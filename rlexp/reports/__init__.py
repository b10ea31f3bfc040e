"""Run folders in; statistics, tables and figures out. Knows no task and no agent.

`data` sorts folders into studies, and `statistics` aggregates their seeds. `report` collects the
`tables` and `figures` of each study, and writes them as `files`. `results` gives the same runs as
pandas frames.
"""
