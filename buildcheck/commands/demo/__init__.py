"""`demo`: the real checks on a small broken machine, package and environment, which run anywhere."""
