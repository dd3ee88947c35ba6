"""The machine around a solve: cores, memory, signals, progress and outputs."""
