"""Replays a trace in one call of compiled code, which costs next to nothing for each operation."""
