"""A module for each command, which `main` picks. None of them knows a particular task.

The commands share `launching` and `views`.
"""
