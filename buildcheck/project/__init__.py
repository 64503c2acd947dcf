"""What a project builds and what it needs, read from its build files. None of its code is run."""
