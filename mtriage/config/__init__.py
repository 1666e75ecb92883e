"""Reads a config file and checks it against the plugins that it names."""
