"""Overlays beside each other: which are alike, and how answers differ from a model answer."""
