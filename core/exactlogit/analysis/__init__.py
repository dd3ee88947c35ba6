"""What can be said about a selected model, beyond its objective."""
