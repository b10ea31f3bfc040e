"""Formula Student cone racing."""
