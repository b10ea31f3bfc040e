"""One module for each kind of figure. A report calls `charts(study)` of every module here."""
