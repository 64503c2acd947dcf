"""Readers of file formats. They know no rule."""
