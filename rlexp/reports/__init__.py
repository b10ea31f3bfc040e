"""Run folders in; statistics, tables and figures out. Knows no task and no agent.

`reading` sorts folders into studies, and `statistics` sums up their seeds. `contents` picks the
`tables` and `figures` that a study calls for, and `files` writes them. `results` gives the same
runs as pandas frames.
"""
