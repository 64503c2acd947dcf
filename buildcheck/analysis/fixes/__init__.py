"""One source of fixes for each cause, whether it was seen on the machine or in a log.

They take plain versions and paths, and each has a form for when those are not known.
"""
