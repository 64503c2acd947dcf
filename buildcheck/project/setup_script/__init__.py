"""Follow a setup.py as it would run on Windows, from its syntax tree. Nothing in it is run."""
