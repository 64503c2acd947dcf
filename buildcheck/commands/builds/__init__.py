"""Run a build between a preflight and a diagnosis."""
