"""Tracks: generated, or read from the files that Formula Student teams use."""
