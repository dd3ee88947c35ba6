"""The machine around a solve: cores, processes, clusters, start-up, progress and Ctrl-C."""
