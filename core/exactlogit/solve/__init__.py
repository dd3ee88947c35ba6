"""The one pipeline, from a Problem to a verified answer."""
