"""What a command shows: in the terminal, in a window, or as a video."""
