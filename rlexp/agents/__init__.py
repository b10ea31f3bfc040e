"""Agents. Each has a light module of settings, and knows no task."""
