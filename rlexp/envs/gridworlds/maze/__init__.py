"""A maze of unit walls, read from a file or generated."""
