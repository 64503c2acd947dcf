"""Python source, evaluated as Windows would run it, without running any of it."""
