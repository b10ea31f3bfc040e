"""One run from start to finish, its folder, and many runs at once."""
