"""Folders become records, the seeds of a config a group, and a task's groups a study."""
