"""Scores a workflow on labelled images."""
