"""From `key=value` arguments and YAML files to checked jobs."""
