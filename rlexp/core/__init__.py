"""What tasks, agents and experiments share: their interfaces and a few utilities."""
