"""The distributions of an environment, taken together."""
