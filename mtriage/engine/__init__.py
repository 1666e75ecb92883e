"""Runs a workflow: decides what is left to do, and has workers do it."""
