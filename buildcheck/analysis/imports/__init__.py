"""Import modules in a child of the target Python, and explain a failure from that process's real state."""
