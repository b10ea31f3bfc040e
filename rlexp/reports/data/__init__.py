"""A run is read as a record. The seeds of a config form a group, and a task's groups a study."""
