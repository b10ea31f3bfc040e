"""One module for each kind of figure.

A report calls each module's `charts(study)` for each task, and its `benchmark_charts(benchmark)`
once for all tasks together. A module needs only one of them.
"""
