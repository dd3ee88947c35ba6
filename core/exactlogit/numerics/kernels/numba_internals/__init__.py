"""All that touches numba's private parts. pyproject.toml pins the versions that are tested."""
