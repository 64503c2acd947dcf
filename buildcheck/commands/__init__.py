"""One file a command: each chooses the facts and the rules, and returns a report."""
