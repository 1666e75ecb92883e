"""Runs a plugin in a container. The host and the guest exchange only JSON and raw bytes."""
