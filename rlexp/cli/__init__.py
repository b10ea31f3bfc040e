"""The commands. Hydra stops here: the rest of rlexp gets typed configs."""
