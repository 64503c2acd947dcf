"""Moved."""

from buildcheck.rules.loading.bad_image import damaged_files as damaged_files
