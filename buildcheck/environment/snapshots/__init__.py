"""Record a machine's facts in a file, read them back, and compare two such files."""
