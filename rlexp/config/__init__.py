"""From `key=value` arguments and YAML files to checked jobs. Hydra is used nowhere below this."""
