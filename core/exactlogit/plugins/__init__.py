"""The contracts of plugins, their hooks, and the registry that finds them."""
