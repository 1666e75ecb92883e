"""The Python API, which is imported as `mtriage.read` and `mtriage.run`."""
