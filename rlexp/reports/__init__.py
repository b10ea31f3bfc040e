"""Run folders in; statistics, tables and figures out. Knows no task and no agent."""
