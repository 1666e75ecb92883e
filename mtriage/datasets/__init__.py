"""Reads and writes labelled data sets."""
