"""The plugin API, and the registry that finds plugins."""
