"""Runs planned jobs: in this process, as a sweep, as a search, or on a cluster."""
