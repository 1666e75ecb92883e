"""Builds a model pack from a recipe. Needs the extra `train`."""
