"""Copies runs to Weights & Biases or MLflow.

A separate process reads the run folders and sends what they hold. So a logger can neither change
nor hold up a run, and finished runs and those on a cluster are sent just as any other.
"""
