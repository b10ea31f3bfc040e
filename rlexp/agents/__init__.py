"""Agents. They know no task, and load torch or Numba only once they train or act."""
