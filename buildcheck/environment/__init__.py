"""The interpreter, its distributions, and the tools and settings of the machine."""
