"""Failures that have been seen before: the words by which a log shows each, its cause, its fix and its source."""
