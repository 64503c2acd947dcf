"""What would happen, given the facts: the toolchain chosen, the DLLs loaded, the errors that stand."""
