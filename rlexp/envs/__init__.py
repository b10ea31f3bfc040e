"""Tasks. Each declares its own suites, metrics, augmentations, baselines and drawing."""
