"""Builds and runs the flowgraph for an input. It knows nothing of click, HTTP or Qt."""
