"""A results folder as people use it: with their corrections, searched and exported."""
