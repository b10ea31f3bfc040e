"""Pong: one point between two paddles."""
