"""A small broken machine and package, for trying the real checks anywhere."""
