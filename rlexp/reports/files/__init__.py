"""A report on disk: CSV, LaTeX, images and one HTML page."""
