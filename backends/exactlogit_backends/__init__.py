"""The back ends that ship with exactlogit. Each module is an ordinary plugin."""
