"""`demo`: the real checks on a small broken machine, package, environment and program, which run anywhere."""
