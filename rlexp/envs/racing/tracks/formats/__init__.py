"""The file formats: each is read into a `Layout`, and two can be written."""
