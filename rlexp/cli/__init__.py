"""A module for each command, which `main` picks. Hydra stops here: the rest gets typed configs.

The commands share `config` (from arguments to checked jobs), `launching` and `views`.
"""
