"""Read the log of a failed build, and find its root cause."""
